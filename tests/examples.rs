//! Runs the examples, on the space that `SOKKO_SPACE` names.

use std::{
    env,
    process::{Command, Output},
};

fn attempt(example: &str, arguments: &[&str]) -> Output {
    let tests = env::current_exe().unwrap();
    Command::new(tests.ancestors().nth(2).unwrap().join("examples").join(example))
        .args(arguments)
        .output()
        .unwrap()
}

fn run(example: &str, arguments: &[&str]) -> String {
    let output = attempt(example, arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Hides what differs between machines.
fn assert_prints(name: &str, output: &str) {
    let filters = vec![(r"^\S+: .*", "[space]"), (r" +[\d.]+ (ms|GB/s)", " [time]")];
    insta::with_settings!({ filters => filters }, { insta::assert_snapshot!(name, output) });
}

fn field(output: &str, name: &str) -> f64 {
    output
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "))
        .unwrap()
        .parse()
        .unwrap()
}

fn assert_ep(log2_pairs: &str, expected: [f64; 2], pairs: u64) {
    let output = run("npb_ep", &["--log2-pairs", log2_pairs]);
    for (name, expected) in ["sx", "sy"].into_iter().zip(expected) {
        assert!((field(&output, name) - expected).abs() <= 1e-8 * expected.abs(), "{output}");
    }
    assert_eq!(field(&output, "pairs"), pairs as f64);
}

#[test]
#[ignore = "needs an optimised build"]
fn tour() {
    run("tour", &[])
        .split_terminator("\n\n")
        .for_each(|one_space| insta::allow_duplicates!(assert_prints("tour", one_space)));
}

#[test]
fn babel_stream() {
    assert_prints("babel_stream", &run("babel_stream", &["--size", "10007", "--repeats", "3"]));
}

#[test]
fn npb_ep_of_small_sizes_matches_a_plain_loop() {
    for log2_pairs in [0, 3, 7, 12] {
        let mut state = 271_828_183_u128;
        let mut draw = || {
            state = state * 1_220_703_125 % (1 << 46);
            state as f64 / (1_u64 << 45) as f64 - 1.0
        };
        let accepted =
            (0..1 << log2_pairs).map(|_| [draw(), draw()]).filter(|[x, y]| x * x + y * y <= 1.0);
        let (sums, pairs) = accepted.fold(([0.0; 2], 0), |([sx, sy], pairs), [x, y]| {
            let scale = (-2.0 * (x * x + y * y).ln() / (x * x + y * y)).sqrt();
            ([sx + x * scale, sy + y * scale], pairs + 1)
        });
        assert_ep(&log2_pairs.to_string(), sums, pairs);
    }
}

/// The verification values of the NAS Parallel Benchmarks 3.4.
#[test]
#[ignore = "needs an optimised build"]
fn npb_ep_matches_the_published_classes() {
    assert_ep("24", [-3.247_834_652_034_74e3, -6.958_407_078_382_297e3], 13_176_389);
    assert_ep("25", [-2.863_319_731_645_753e3, -6.320_053_679_109_499e3], 26_354_769);
    assert_ep("28", [-4.295_875_165_629_892e3, -1.580_732_573_678_431e4], 210_832_767);
}

#[test]
fn radix_rank() {
    fn words(line: &str) -> Vec<&str> {
        line.split_whitespace().collect()
    }
    let ranks = |line| run("radix_rank", &words(line));
    assert_eq!(ranks("--start 0 --bits 5 16 10 9 11"), "ranks = 3 1 0 2\n");
    assert_eq!(ranks("--start 4 --bits 4 --descending 33 18 32 17"), "ranks = 0 2 1 3\n");
    assert_eq!(ranks("--start 0 --bits 1"), "ranks = \n");

    let equal = |count| "--start 24 --bits 8".to_owned() + &" 7".repeat(count);
    assert!(run("radix_rank", &words(&equal(1024))).ends_with(" 1022 1023\n"));
    for (line, cause) in [
        (equal(1025), "1025 keys"),
        ("--start 30 --bits 3 1".to_owned(), "past the end of the key"),
    ] {
        let output = attempt("radix_rank", &words(&line));
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}
