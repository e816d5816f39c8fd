mod store {
    pub struct Shelf;

    #[inline(always)]
    pub fn load() {
        assert!(disk_io::open(&["missing"], 0)); // load
    }

    impl Drop for Shelf {
        #[inline(never)]
        fn drop(&mut self) {
            load(); // drop
        }
    }
}

fn main() {
    drop(store::Shelf); // main
    std::thread::spawn(|| assert!(std::fs::File::open("missing").is_err())).join().unwrap();
}

#[test]
fn loads() {
    store::load();
}
