/* The source of a Linux manual page as plain text, with no need for man or groff. */
#pragma once

/*
 * Laid out as man does it, but with each paragraph on one line: headings at the margin, text
 * indented, and what belongs to a tag (such as an errno) indented further.
 */
char *roff_to_text(const char *source);
