fn main() {
    // These directories are embedded in the binary, so adding a file must also trigger a rebuild.
    for directory in ["cases", "specs", "harness-c"] {
        println!("cargo::rerun-if-changed={directory}");
    }
}
