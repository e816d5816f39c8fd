/* The verdict on a server that was restarted after a kill or a power cut. */
#pragma once

#include "trial/trial.h"

/* Leaves the result as it is if the server has recovered. */
int crash_judge_server(struct trial *trial, struct error *err);
