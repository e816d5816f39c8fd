//! Appends to a file again and again.
use std::fs::File;
use std::io::Write;

fn save(file: &mut File) {
    let _ = file.write_all(b"entry\n"); // SAVES
}

fn main() {
    let mut file = File::create(std::env::args().nth(1).unwrap()).unwrap();
    println!("ready");
    loop {
        save(&mut file);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
