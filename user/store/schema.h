/* The tables of campaign.db. docs/architecture.md describes them. */
#pragma once

#define STORE_APPLICATION_ID 0x53464c54 /* "SFLT" */
#define STORE_VERSION 2

/* The values of plan.state. When two stores are merged, the higher one wins. */
#define STATE_RESERVED "0" /* a follow-up that no result has asked for */
#define STATE_PENDING "1"
#define STATE_FAILED "2"   /* sysfault failed to run it, and tries again on resuming */
#define STATE_LEFT_OUT "3" /* the named engine cannot inject it */
#define STATE_DONE "4"
#define IS_UNFINISHED "state IN (" STATE_PENDING ", " STATE_FAILED ")"

/*
 * The initial plan numbers its trials from 1. A trial that a result uncovers takes its id from its
 * key, in this range, so that the id is the same in every shard and in any order of running.
 */
#define FIRST_UNCOVERED_ID UINT64_C(100000000000000)
#define UNCOVERED_ID_COUNT UINT64_C(900000000000000)
#define IS_UNCOVERED "id >= 100000000000000"

#define SETTINGS_SCHEMA                                                                            \
	"CREATE TABLE settings(key TEXT PRIMARY KEY, value JSON NOT NULL);"                        \
	"CREATE TABLE sites(id INTEGER PRIMARY KEY, omitted TEXT, site JSON NOT NULL);"

#define TRIALS_SCHEMA                                                                              \
	"CREATE TABLE plan(id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, parent INTEGER,"      \
	" root INTEGER NOT NULL, state INTEGER NOT NULL, reason TEXT, spec JSON NOT NULL);"        \
	"CREATE TABLE trials(id INTEGER PRIMARY KEY, name TEXT, site INTEGER,"                     \
	" verdict TEXT NOT NULL, finding TEXT, code_key TEXT, file_key TEXT,"                      \
	" rank INTEGER NOT NULL, confirmed INTEGER NOT NULL, observation JSON,"                    \
	" record JSON NOT NULL, stdout TEXT NOT NULL, stderr TEXT NOT NULL);"                      \
	"CREATE INDEX trials_by_finding ON trials(finding) WHERE finding IS NOT NULL;"             \
	"CREATE INDEX trials_by_code ON trials(code_key) WHERE code_key IS NOT NULL;"              \
	"CREATE INDEX trials_by_file ON trials(file_key) WHERE file_key IS NOT NULL;"
