//! Finding the answers in whole replies, and the vote on their parts. All replies are invented, and no
//! two are the same.

use clr_decide::{Decider, Method, Preparation, Rules, read_answer};
use clr_record::{Problem, Reply, Sample};
use criterion::{
    BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use fastrand::Rng;

/// The number of replies, and the bytes of each.
const SIZES: [(usize, usize); 4] = [(8, 4_000), (8, 40_000), (1_000, 2_000), (10_000, 2_000)];

/// A reply is lines between an opening and a closing.
struct Sort {
    name: &'static str,
    around: [&'static str; 2],
    line: fn(usize, &str) -> String,
}

const SORTS: [Sort; 3] = [
    Sort {
        name: "code",
        around: ["```python\ndef solve(items):\n", "```"],
        line: |at, word| format!("    total_{at} = sum({word}(item) for item in items[{at}:])\n"),
    },
    Sort {
        name: "json",
        around: ["{", "\"done\": true}"],
        line: |at, word| format!("\"field_{at}\": {{\"label\": \"{word}\", \"count\": {at}}},\n"),
    },
    Sort {
        name: "prose",
        around: ["", ""],
        line: |at, word| format!("On day {at} the river carried {word} down to the sea. "),
    },
];

/// Two words in three are those that most replies have there.
fn reply(sort: &Sort, bytes: usize, rng: &mut Rng) -> Reply {
    let mut text = String::from(sort.around[0]);
    let mut at = 0;
    while text.len() < bytes {
        let word: String = match rng.u8(..3) {
            0 => (0..4).map(|_| rng.lowercase()).collect(),
            _ => "silt".into(),
        };
        text += &(sort.line)(at, &word);
        at += 1;
    }
    Reply::new(text + sort.around[1])
}

fn parts(criterion: &mut Criterion) {
    let rules = Rules::default();
    let answers = rules.answers();
    let find = |replies: &[Reply]| {
        let sample = |reply: &Reply| {
            let mut sample = Sample::unread(reply.clone());
            read_answer(&mut sample, &answers);
            sample.without_transcript()
        };
        Problem::new(replies.iter().map(sample).collect())
    };
    let vote = |problem: Problem| {
        let prepared = Preparation::new(&rules).prepare(problem).unwrap();
        Decider::new(Method::Clr).decide(&prepared).unwrap()
    };
    let mut group = criterion.benchmark_group("parts");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for sort in &SORTS {
        for (count, bytes) in SIZES {
            let mut rng = Rng::with_seed(0);
            let replies: Vec<Reply> = (0..count).map(|_| reply(sort, bytes, &mut rng)).collect();
            group.throughput(Throughput::Bytes((count * bytes) as u64));
            let name = |stage| BenchmarkId::new(stage, format!("{} {count} x {bytes}", sort.name));
            group.bench_function(name("find"), |bencher| bencher.iter(|| find(&replies)));
            group.bench_function(name("vote"), |bencher| {
                let problem = find(&replies);
                assert!(vote(problem.clone()).agreement.is_some());
                bencher.iter_batched(|| problem.clone(), vote, BatchSize::PerIteration);
            });
        }
    }
    group.finish();
}

criterion_group!(benches, parts);
criterion_main!(benches);
