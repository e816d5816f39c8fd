#include "report/html_page.h"

#include "report/escape.h"

/* html_style, html_script and PAGE_SCRIPT_HASH, generated from the files in html/. */
#include "page.inc"

void html_page_start(FILE *out, const char *title)
{
	escape_print(out,
		     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
		     " img-src data:; style-src 'unsafe-inline'; script-src '" PAGE_SCRIPT_HASH
		     "'\">\n"
		     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		     "<meta name=\"generator\" content=\"sysfault " SYSFAULT_VERSION "\">\n"
		     "<link rel=\"icon\" href=\"data:,\">\n<title>%s (sysfault)</title>\n",
		     title);
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", html_style);
}

void html_page_end_with_script(FILE *out)
{
	fprintf(out, "<script>%s</script>\n</body>\n</html>\n", html_script);
}

void html_page_end(FILE *out)
{
	fputs("<footer><p>Made by sysfault " SYSFAULT_VERSION ".</p></footer>\n</body>\n</html>\n",
	      out);
}

void html_list(FILE *out, const char *class, const struct strings *items)
{
	if (!items->count)
		return;
	escape_print(out, "<ul class=\"%s\">\n", class);
	VEC_EACH(item, items)
		escape_print(out, "<li>%s</li>\n", *item);
	fputs("</ul>\n", out);
}
