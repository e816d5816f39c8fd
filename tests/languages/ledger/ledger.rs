//! Adds an entry to a ledger and writes a report, with three defects unless it is "careful".
use std::fs;
use std::io::{self, Write};

fn read_entries() -> String {
    fs::read_to_string("entries").unwrap_or_default() // swallowed
}

fn replace(name: &str, text: &str) -> io::Result<()> {
    let new = format!("{}.new", name);
    let mut file = fs::File::create(&new)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(new, name)
}

fn main() -> io::Result<()> {
    if std::env::args().any(|word| word == "careful") {
        let entries = fs::read_to_string("entries")? + "new\n";
        replace("entries", &entries)?;
        return replace("report", &entries.len().to_string());
    }
    let entries = read_entries() + "new\n";
    fs::write("entries", &entries)?; // truncates
    let _ = fs::write("report", entries.len().to_string()); // unchecked
    Ok(())
}
