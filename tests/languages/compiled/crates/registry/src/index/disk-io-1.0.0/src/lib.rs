#[inline(never)]
pub fn open(names: &[&str], which: usize) -> bool {
    std::fs::File::open(names[which]).is_err()
}
