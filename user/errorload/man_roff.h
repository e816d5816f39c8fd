/* Converts the source of a Linux manual page to plain text, without man or groff. */
#pragma once

/*
 * Laid out as man does it, but with each paragraph on one line: headings at the margin, text
 * indented, and what belongs to a tag (such as an errno) indented further.
 */
char *roff_to_text(const char *source);
