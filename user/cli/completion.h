/* Scripts that complete the commands and their options in a shell. */
#pragma once

void completion_print_bash(void);
void completion_print_zsh(void);
