//! Runs the examples, on the space that `SOKKO_SPACE` names.

mod built;

use std::{
    collections::BTreeSet,
    fs::File,
    io::BufReader,
    process::{Command, Output},
};

fn attempt(example: &str, arguments: &[&str]) -> Output {
    Command::new(built::example(example)).args(arguments).output().unwrap()
}

fn run(example: &str, arguments: &[&str]) -> String {
    let output = attempt(example, arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn assert_fails(example: &str, arguments: &str, cause: &str) {
    let output = attempt(example, &words(arguments));
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
        "{output:?}"
    );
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
    let ranks = |line| run("radix_rank", &words(line));
    assert_eq!(ranks("--start 0 --bits 5 16 10 9 11"), "ranks = 3 1 0 2\n");
    assert_eq!(ranks("--start 4 --bits 4 --descending 33 18 32 17"), "ranks = 0 2 1 3\n");
    assert_eq!(ranks("--start 0 --bits 1"), "ranks = \n");

    let equal = |count| "--start 24 --bits 8".to_owned() + &" 7".repeat(count);
    assert!(run("radix_rank", &words(&equal(1024))).ends_with(" 1022 1023\n"));
    assert_fails("radix_rank", &equal(1025), "1025 keys");
    assert_fails("radix_rank", "--start 30 --bits 3 1", "past the end of the key");
}

#[test]
fn heat_has_one_checksum_with_and_without_its_graph() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("plate.png");
    let line = |arguments: &str| {
        let arguments = [&words(arguments)[..], &["--out", picture.to_str().unwrap()]].concat();
        run("heat", &arguments).lines().nth(1).unwrap().to_owned() + "\n"
    };
    let mut lines = String::new();
    for size_and_steps in ["--size 1 --steps 100", "--size 9 --steps 0", "--size 37 --steps 203"] {
        let with_graph = line(size_and_steps);
        assert_eq!(with_graph, line(&format!("{size_and_steps} --no-graph")));
        lines += &with_graph;
    }
    insta::assert_snapshot!("heat", lines);

    let decoder = png::Decoder::new(BufReader::new(File::open(&picture).unwrap()));
    assert_eq!(decoder.read_info().unwrap().info().size(), (37, 37));
    assert_fails("heat", "--size 9 --out no/such/folder.png", "writing no/such/folder.png");
}

fn assert_cg(arguments: &str, expected: f64) {
    let output = run("npb_cg", &words(arguments));
    assert!((field(&output, "zeta") - expected).abs() <= 1e-10 * expected.abs(), "{output}");
}

#[test]
fn npb_cg_solves_a_diagonal_matrix_and_refuses_impossible_ones() {
    // Its entries are 0.25 * 0.1^(i / 2) + 0.1 - shift.
    assert_cg("--rows 2 --nonzer 0 --shift 0.17 --iterations 9", 0.25 * 0.1_f64.sqrt() + 0.1);
    assert_fails("npb_cg", "--rows 3 --nonzer 4", "cannot have 4 entries");
    assert_fails("npb_cg", "--rows 4000000000 --nonzer 9", "400000000000 terms");
}

/// The verification values of the NAS Parallel Benchmarks 3.4.
#[test]
#[ignore = "needs an optimised build"]
fn npb_cg_matches_the_published_classes() {
    assert_cg("--rows 1400 --nonzer 7 --shift 10 --iterations 15", 8.597_177_507_864_8);
    assert_cg("--rows 7000 --nonzer 8 --shift 12 --iterations 15", 10.362_595_087_124);
    assert_cg("--rows 14000 --nonzer 11 --shift 20 --iterations 15", 17.130_235_054_029);
}

#[test]
fn npb_is_passes_the_checks_of_its_smallest_class() {
    assert!(run("npb_is", &["--class", "S"]).contains("checks passed = 50 of 50"));
}

#[test]
#[ignore = "needs an optimised build"]
fn npb_is_passes_the_checks_of_larger_classes() {
    for class in ["W", "A"] {
        assert!(run("npb_is", &["--class", class]).contains("checks passed = 50 of 50"));
    }
}

#[test]
fn npy_gives_what_numpy_does() {
    fn load<T: npyz::Deserialize>(path: &str) -> Vec<T> {
        npyz::NpyFile::new(File::open(path).unwrap()).unwrap().into_vec().unwrap()
    }

    let folder = tempfile::tempdir().unwrap();
    let [bytes, reals, out] =
        ["bytes", "reals", "out"].map(|name| folder.path().join(name).display().to_string());
    npyz::to_file_1d(&bytes, [100_i8, -7, 100, 5, -7]).unwrap();
    npyz::to_file_1d(&reals, [1.0, f64::NAN, 0.0, -0.0, 0.25]).unwrap();

    run("npy", &["sort", &bytes, &out]);
    assert_eq!(load::<i8>(&out), [-7, -7, 5, 100, 100]);
    run("npy", &["cumsum", &bytes, &out]);
    assert_eq!(load::<i64>(&out), [100, 93, 193, 198, 191]);
    run("npy", &["argsort", &reals, &out]);
    assert_eq!(load::<i64>(&out), [3, 2, 4, 0, 1]);
    run("npy", &["histogram", &reals, &out, "--bins", "5", "--min=-0.25", "--max=1"]);
    assert_eq!(load::<i64>(&out), [0, 2, 1, 0, 1]);
    assert_eq!(run("npy", &["argmin", &reals]), "index = 3\n");

    let whole = std::fs::read(&reals).unwrap();
    std::fs::write(&reals, &whole[..whole.len() - 3]).unwrap();
    assert_fails("npy", &format!("sort {reals} {out}"), "its header promises 5 elements");
    npyz::to_file_1d(&bytes, [true]).unwrap();
    assert_fails("npy", &format!("argmin {bytes}"), "has the type b1");
}

/// LAMMPS's published step 0. The crystal's energy is the same in a box of any size.
#[test]
fn md_starts_from_the_published_crystal() {
    let output = run("md", &words("--cells 4 --steps 0"));
    assert!((field(&output, "pair_energy") + 6.773_368_1).abs() < 1e-7, "{output}");
    assert_fails("md", "--cells 3", "give at least 4");
}

#[test]
#[ignore = "needs an optimised build"]
fn md_melts_as_published() {
    let start = run("md", &words("--cells 20 --steps 0"));
    for (name, expected) in
        [("pair_energy", -6.773_368_1), ("total_energy", -4.613_435_6), ("pressure", -5.019_707_3)]
    {
        assert!((field(&start, name) - expected).abs() < 1e-7, "{start}");
    }
    let end = run("md", &words("--cells 20 --steps 100"));
    assert!((field(&end, "temperature") - 0.757).abs() < 0.01, "{end}");
    assert!((field(&end, "total_energy") + 4.622).abs() < 0.002, "{end}");
}

#[test]
fn bfs_finds_the_levels_that_a_serial_search_does() {
    let (mut seen, mut frontier, mut levels) = (BTreeSet::from([0]), vec![0], Vec::new());
    while !frontier.is_empty() {
        levels.push(frontier.len());
        let targets = frontier.iter().flat_map(|vertex| {
            let mut random = sokko::Random::new(9, *vertex);
            [(); 2].map(|()| random.below(5000))
        });
        frontier = targets.filter(|target| seen.insert(*target)).collect();
    }
    let output = run("bfs", &words("--vertices 5000 --degree 2 --seed 9"));
    assert!(
        output.ends_with(&format!("levels = {levels:?}\nreached = {}\n", seen.len())),
        "{output}"
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_cublas_agrees_with_a_kernel() {
    if sokko::Space::best().unwrap().to_string().starts_with("cuda") {
        let output = run("cublas", &[]);
        assert_eq!((field(&output, "corner"), field(&output, "error")), (457_856.0, 0.0));
    }
}
