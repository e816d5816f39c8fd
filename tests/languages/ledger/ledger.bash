# Adds an entry to a ledger and writes a report, with three defects unless it is "careful".
read_entries() {
	entries=$(cat entries) # swallowed
}

if [ "$1" = careful ]; then
	set -e
	cat entries - >entries.new <<<new
	sync entries.new
	mv entries.new entries
	cat -n entries >report.new
	mv report.new report
	exit
fi
read_entries
cat >entries <<<"$entries"$'\nnew' || exit # truncates
cat -n entries >report # unchecked
exit 0
