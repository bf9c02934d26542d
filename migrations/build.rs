fn main() {
    // `migrate!` cannot tell Cargo about a file that did not exist at the last build.
    println!("cargo::rerun-if-changed=sql");
}
