//! Seeded prose of a news page's size and shape, and the real models.

use std::sync::{Arc, LazyLock};

use clap::{Args, Command, FromArgMatches};
use fastrand::Rng;
use tokio::runtime::Runtime;

use crate::{
    chunk,
    config::{self, ModelSettings, Settings},
    domain::{Evidence, Origin},
    extract::html,
    models::Models,
};

pub const QUESTION: &str = "Which harbour board paid for the new sea wall after the winter storm?";
pub const PARAGRAPHS: usize = 30;
const WORDS: &str = "the the the of of a a in to and for after with by on harbour board council ferry wall sea storm winter \
    summer engineer village bridge tide market fishing fleet paid built repaired closed opened reported voted new old northern \
    damaged public granite budget survey channel pilot lighthouse warehouse railway season residents plan inquiry";

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
pub static MODELS: LazyLock<Models> = LazyLock::new(|| {
    let command = config::layered(Settings::augment_args(Command::new("ibid"))).unwrap();
    let models = Models::new(&ModelSettings::from_arg_matches(&command.get_matches_from(["ibid"])).unwrap());
    RUNTIME.block_on(models.load()).unwrap();
    models
});

pub fn sentence(random: &mut Rng) -> String {
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    format!(
        "The {}.",
        (0..random.usize(12..28)).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ")
    )
}

pub fn page(random: &mut Rng, paragraphs: usize) -> String {
    let menu = "<li><a href='/section'>A section</a></li>".repeat(2 * paragraphs);
    let body: String = (0..paragraphs).map(|_| format!("<p>{} {}</p>", sentence(random), sentence(random))).collect();
    format!(
        "<title>Harbour news</title><nav><ul>{menu}</ul></nav><main><article><h1>Harbour news</h1>{body}</article></main>"
    )
}

pub fn results(random: &mut Rng, count: usize) -> Vec<Evidence> {
    let result = |rank| {
        let document = Arc::new(chunk::chunk(html::main_content(&page(random, PARAGRAPHS)).unwrap()));
        Evidence {
            rank,
            ..Evidence::new(
                format!("https://example.org/{rank}"),
                Origin::Page,
                document.page.metadata.clone(),
                document,
            )
        }
    };
    (0..count).map(result).collect()
}
