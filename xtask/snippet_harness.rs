// The start of the test program that holds all of the book's snippets.

/// Runs the test called `name` again in a process of its own, where its output can be compared.
fn check<T: std::process::Termination>(name: &str, main: fn() -> T, expected: &str) {
    const MARK: &str = "<snippet>";

    // An argument marks the child, since a launcher such as compute-sanitizer may drop a variable.
    if std::env::args().any(|argument| argument == MARK) {
        print!("{MARK}");
        assert!(main().report() == std::process::ExitCode::SUCCESS);
        return print!("{MARK}");
    }
    let mut itself = std::process::Command::new(std::env::current_exe().unwrap());
    // With one thread, the harness prints no warning about a slow test into the output.
    itself.args(["--exact", name, "--nocapture", "--test-threads=1", "--skip", MARK]);
    let output = itself.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout).split(MARK).nth(1), Some(expected));
}
