/* SQL for what became of each site, shared by the queries that count sites and that list them. */
#pragma once

#define SUBJECT(column)                                                                            \
	"coalesce(json_extract(" column ", '$.option'), json_extract(" column ", '$.syscall'))"

/* A kill may be tried at a site whose call has no fault. */
#define SITE_STATE                                                                                 \
	"CASE tested WHEN 1 THEN 'faulted' WHEN 0 THEN 'not_triggered'"                            \
	" ELSE coalesce(omitted, 'not_reached') END"
#define SITES_WITH_TRIALS                                                                          \
	"sites LEFT JOIN (SELECT site AS id,"                                                      \
	" max(verdict NOT IN ('not_triggered', 'not_applied')) AS tested FROM trials"              \
	" GROUP BY site) USING (id)"
