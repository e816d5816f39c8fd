/*
 * Java's classes and objects. A collector may move an object while it is read, so each step checks
 * the object's class. A function gives 0 or NULL if it fails, and if it is given 0.
 */
#pragma once

#include "language/java_vm.h"

/* The text of a Symbol. `reads` may be NULL. */
char *java_symbol(const struct java_vm *vm, struct java_reads *reads, uint64_t symbol);
/* As in "java.lang.String". */
char *java_class_name(const struct java_vm *vm, struct java_reads *reads, uint64_t class);
/* A class of the boot loader. */
uint64_t java_find_class(const struct java_vm *vm, const char *name);
/* The java.lang.Class object of a class, and the reverse. */
uint64_t java_mirror(const struct java_vm *vm, uint64_t class);
uint64_t java_mirrored_class(const struct java_vm *vm, uint64_t mirror);

const struct java_heap_format *java_heap_format(struct java_vm *vm);
uint64_t java_class_of(struct java_vm *vm, uint64_t object);
/* The address of an object's field. */
uint64_t java_field(struct java_vm *vm, uint64_t object, const char *name);
/* The object that a field refers to. */
uint64_t java_follow(struct java_vm *vm, uint64_t object, const char *field);
uint64_t java_follow_static(struct java_vm *vm, uint64_t class, const char *field);
/* A String's text, with '?' for each character beyond ASCII. */
char *java_string(struct java_vm *vm, uint64_t string);
