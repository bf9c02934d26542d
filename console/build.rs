fn main() {
    // The compiler notices when an embedded file changes, but not when one is added.
    println!("cargo::rerun-if-changed=assets");
}
