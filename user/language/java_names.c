#include "language/java_names.h"

/* The first of the prefixes, which end with NULL, that the name starts with; or NULL. */
static const char *find_prefix(const char *name, const char *const *prefixes)
{
	while (*prefixes && !after_prefix(name, *prefixes))
		prefixes++;
	return *prefixes;
}

enum code_origin java_origin_by_name(const char *name)
{
	static const char *const libraries[] = { "ch.qos.logback.",
						 "com.fasterxml.",
						 "com.google.common.",
						 "com.google.gson.",
						 "com.google.protobuf.",
						 "com.intellij.",
						 "com.mysql.",
						 "com.sun.jersey.",
						 "com.sun.jna.",
						 "com.sun.mail.",
						 "com.zaxxer.",
						 "clojure.",
						 "groovy.",
						 "io.grpc.",
						 "io.micronaut.",
						 "io.netty.",
						 "io.quarkus.",
						 "io.vertx.",
						 "jakarta.",
						 "javax.servlet.",
						 "javax.ws.",
						 "junit.",
						 "kotlin.",
						 "kotlinx.",
						 "okhttp3.",
						 "okio.",
						 "org.apache.catalina.",
						 "org.apache.commons.",
						 "org.apache.coyote.",
						 "org.apache.hc.",
						 "org.apache.http.",
						 "org.apache.log4j.",
						 "org.apache.logging.",
						 "org.apache.maven.",
						 "org.apache.tomcat.",
						 "org.codehaus.",
						 "org.eclipse.jetty.",
						 "org.gradle.",
						 "org.h2.",
						 "org.hibernate.",
						 "org.jacoco.",
						 "org.junit.",
						 "org.mockito.",
						 "org.postgresql.",
						 "org.slf4j.",
						 "org.springframework.",
						 "org.sqlite.",
						 "org.testng.",
						 "org.yaml.",
						 "reactor.",
						 "scala.",
						 "worker.org.gradle.",
						 NULL };
	static const char *const jdk[] = {
		"java.",	  "javax.",	  "jdk.",	  "sun.",	  "com.sun.",
		"org.ietf.jgss.", "org.jcp.xml.", "org.w3c.dom.", "org.xml.sax.", NULL
	};

	if (find_prefix(name, libraries))
		return ORIGIN_LIBRARY;
	return find_prefix(name, jdk) ? ORIGIN_RUNTIME : ORIGIN_OWN;
}

/* Of the leading packages with their dots: a domain and a name, or else just a name. */
static size_t project_length(const char *name)
{
	static const char *const shared[] = { "com.github.", "com.google.", "io.github.",
					      "net.sf.",     "org.apache.", "org.eclipse.",
					      NULL };
	size_t length = 0, parts = strcspn(name, ".") <= strlen("com") ? 2 : 1;

	parts += find_prefix(name, shared) != NULL;
	while (parts-- && strchr(name + length, '.'))
		length += strcspn(name + length, ".") + 1;
	return length;
}

bool java_is_same_project(const char *one, const char *other)
{
	size_t length = project_length(one), other_length = project_length(other);

	if (!length || !other_length)
		return length == other_length;
	return strncmp(one, other, length < other_length ? length : other_length) == 0;
}

bool java_method_loads_code(const char *name)
{
	static const char *const loaders[] = {
		"com.sun.tools.javac.launcher.",
		"java.lang.Class.forName",
		"java.lang.ClassLoader.defineClass",
		"java.lang.ClassLoader.findBootstrapClass",
		"java.lang.ClassLoader.loadClass",
		"java.lang.ClassLoader.loadLibrary",
		"java.lang.Runtime.load",
		"java.lang.System.initPhase",
		"java.security.Security.",
		"java.time.zone.ZoneRulesProvider.",
		"java.util.ServiceLoader",
		"java.util.TimeZone.setDefaultZone",
		"java.util.logging.LogManager.readPrimordialConfiguration",
		"jdk.internal.jimage.",
		"jdk.internal.loader.",
		"jdk.internal.module.",
		"jdk.internal.platform.",
		"sun.instrument.",
		"sun.launcher.",
		"sun.security.jca.ProviderConfig",
		"sun.security.provider.SeedGenerator",
		"sun.security.ssl.TrustStoreManager",
		NULL
	};

	return has_suffix(name, ".<clinit>") || find_prefix(name, loaders);
}

bool java_class_only_forwards(const char *name)
{
	return after_prefix(name, "jdk.internal.reflect.") || strstr(name, ".$Proxy") ||
	       after_prefix(name, "$Proxy");
}
