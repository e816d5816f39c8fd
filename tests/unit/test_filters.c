/* The values of peer=, local= and -P: how they are read, and what they match. */
#include "check.h"

#include "base/file.h"
#include "engine/socket.h"
#include "model/path_glob.h"
#include "model/ruleset.h"

#include <arpa/inet.h>

static void an_endpoint_keeps_its_colons(void)
{
	static const struct {
		const char *options, *address, *mask;
		unsigned port;
		enum rule_spelling spelling;
	} cases[] = {
		{ "peer=:5432:when=2", "::", "::", 5432, SPELLING_EXACT },
		{ "when=2:peer=10.1.2.3/8:80", "::ffff:10.0.0.0",
		  "ffff:ffff:ffff:ffff:ffff:ffff:ff00:0", 80, SPELLING_EXACT },
		{ "peer=[fd00::]/8:after:when=2", "fd00::", "ff00::", 0, SPELLING_EXACT },
		{ " PEER = [FD00::1] / 16 : 80 : When = 2", "fd00::", "ffff::", 80,
		  SPELLING_LOOSE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *text = xformat("inject=read:error=EIO:%s", cases[i].options);
		AUTO(rule_free) struct rule rule = { 0 };
		const struct sf_endpoint *peer = &rule.endpoints[SF_END_PEER];
		char shown[INET6_ADDRSTRLEN];
		struct error err;

		CHECK(rule_parse(text, cases[i].spelling, &rule, &err) == 0);
		CHECK_TEXT(inet_ntop(AF_INET6, peer->address, shown, sizeof(shown)),
			   cases[i].address);
		CHECK_TEXT(inet_ntop(AF_INET6, peer->mask, shown, sizeof(shown)), cases[i].mask);
		CHECK(ntohs(peer->port) == cases[i].port && rule.first == 2);
	}
}

static void a_bad_endpoint_is_explained(void)
{
	static const char *const cases[][2] = {
		{ "fault=read:peer=db.example:80", "\"db.example\" is not an IP address" },
		{ "fault=read:peer=10.0.0.0/33", "the number of bits" },
		{ "fault=read:peer=/8", "needs an address" },
		{ "fault=read:local=:65536", "local: the port" },
		{ "fault=read:peer=:http", "the port" },
		{ "fault=read:peer=::1", "expected [ADDRESS]" },
		{ "fault=read:peer=[::1:when=2", "closing bracket" },
		{ "fault=read:peer=[10.0.0.1]", "not an IPv6 address" },
		{ "fault=mkdirat:local=:80", "local= needs a call that takes a descriptor" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(rule_free) struct rule rule = { 0 };
		struct error err;

		CHECK(rule_parse(cases[i][0], SPELLING_EXACT, &rule, &err) < 0);
		if (!strstr(err.message, cases[i][1]))
			CHECK_TEXT(err.message, cases[i][1]);
	}
}

static bool has_peer(int socket, const char *address, unsigned port)
{
	AUTO_FREE char *text = xformat("fault=read:peer=%s:%u", address, port);
	AUTO(rule_free) struct rule rule = { 0 };
	struct error err;

	CHECK(rule_parse(text, SPELLING_EXACT, &rule, &err) == 0);
	struct sf_socket ends;

	return !rule_has_endpoints(&rule) ||
	       (socket_read_ends(socket, &ends) && sf_socket_matches(rule.endpoints, &ends));
}

static void a_connecting_socket_has_its_peer(void)
{
	struct sockaddr_in server = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = (struct sockaddr *)&server;
	socklen_t size = sizeof(server);
	AUTO_FD int listener = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_FD int first = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_FD int second = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	/* The first connection fills the queue, so the second gets no answer. */
	CHECK(bind(listener, address, size) == 0 && listen(listener, 0) == 0);
	CHECK(getsockname(listener, address, &size) == 0 && connect(first, address, size) == 0);
	unsigned port = ntohs(server.sin_port);

	CHECK(!has_peer(second, "127.0.0.1", port));
	CHECK(connect(second, address, size) < 0 && errno == EINPROGRESS);
	CHECK(has_peer(second, "127.0.0.1", port) && has_peer(second, "[::ffff:127.0.0.1]", port));
	CHECK(!has_peer(second, "127.0.0.2", port) && !has_peer(second, "[::1]", port));
}

static void the_automaton_agrees_with_fnmatch(void)
{
	static const char *const tails[] = { "*",    "*.log", "a*b*c",	      "?",     "[a-c]*",
					     "[!a]", "[]a]",  "[a",	      "a\\*",  "*/b",
					     "**a",  "a?b",   "[[:digit:]]x", "[\\]]", "a[/]b",
					     "*/*" };
	static const char *const names[] = { "a",     "b",	 "]",	 "[a", "a*",
					     "x.log", ".log",	 "abbc", "1x", "a/b",
					     "a[/]b", "a/x.log", "aXb" };

	for (size_t i = 0; i < COUNT_OF(tails); i++) {
		AUTO_FREE char *glob = glob_join("/", tails[i]);
		struct sf_glob automaton;

		CHECK(glob_compile(tails[i], &automaton));
		for (size_t j = 0; j < COUNT_OF(names); j++) {
			AUTO_FREE char *path = xformat("/%s", names[j]);
			uint64_t state = 1;
			bool covered = false;

			for (const char *at = names[j]; *at; at++) {
				state = sf_glob_step(&automaton, state, *at);
				covered |= state & automaton.end && (!at[1] || at[1] == '/');
			}
			CHECK(covered == glob_covers(glob, path));
		}
	}
}

static void only_a_long_pattern_needs_ptrace(void)
{
	for (int length = SF_GLOB_LENGTH; length <= SF_GLOB_LENGTH + 1; length++) {
		AUTO(ruleset_free) struct ruleset rules = { 0 };
		struct error err;
		struct rule *rule = ruleset_add(&rules, "fault=read", SPELLING_EXACT, "test", &err);

		strings_take(&rule->except, xformat("/%0100d/*%0*d", 0, length, 0));
		CHECK(!rule_needs_ptrace(rule) == (length == SF_GLOB_LENGTH));
		ruleset_resolve_paths(&rules);
		CHECK(!rule_needs_ptrace(rule) == (length == SF_GLOB_LENGTH));
	}
}

RUN_TESTS(TEST(an_endpoint_keeps_its_colons), TEST(a_bad_endpoint_is_explained),
	  TEST(a_connecting_socket_has_its_peer), TEST(the_automaton_agrees_with_fnmatch),
	  TEST(only_a_long_pattern_needs_ptrace))
