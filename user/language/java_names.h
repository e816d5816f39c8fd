/* What the names of Java's classes and methods tell. They have dots, as in "java.io.File". */
#pragma once

#include "model/stack.h"

/* Own, unless the package is the JDK's or a well-known library's. A method's name may follow. */
enum code_origin java_origin_by_name(const char *name);
/* Whether two classes are in one project's packages, as com.acme.Main and com.acme.db.Store are. */
bool java_is_same_project(const char *one, const char *other);
/* Whether the JDK's method loads code, or reads the JDK's own files on first use. */
bool java_method_loads_code(const char *name);
/* Whether the class is made or replaced at run time to pass calls on, under a name that varies. */
bool java_class_only_forwards(const char *name);
