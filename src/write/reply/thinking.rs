//! Keeps a model's thinking out of the answer.
//! An opening tag counts only at the very start. A closing tag alone takes back all that came before it.

const TAGS: [(&str, &str); 4] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"), ("[THINK]", "[/THINK]")];

#[derive(Default)]
pub struct Thinking {
    held: String,
    state: State,
    /// The backticks just seen in a row.
    backticks: usize,
    in_fence: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Start,
    Inside,
    /// No tag has been seen, so this may yet turn out to be thinking.
    Unsure {
        in_code: bool,
    },
    Answer,
}

#[derive(Default)]
pub struct Spoken {
    /// Whether all earlier text is taken back.
    pub resets: bool,
    pub text: String,
}

impl Thinking {
    pub fn push(&mut self, chunk: &str, is_last: bool) -> Spoken {
        let pending = std::mem::take(&mut self.held) + chunk;
        let (mut rest, mut spoken) = (pending.as_str(), Spoken::default());
        while let Some(c) = rest.chars().next() {
            let tags = TAGS.map(|(opening, closing)| if self.state == State::Start { opening } else { closing });
            let looks_for_tag = !matches!(self.state, State::Answer | State::Unsure { in_code: true });
            if looks_for_tag && let Some(after) = tags.iter().find_map(|tag| rest.strip_prefix(tag)) {
                spoken = Spoken { resets: matches!(self.state, State::Unsure { .. }), text: String::new() };
                self.state = if self.state == State::Start { State::Inside } else { State::Answer };
                rest = after;
                continue;
            }
            if looks_for_tag && !is_last && tags.iter().any(|tag| tag.starts_with(rest)) {
                break;
            }
            match self.state {
                State::Start if !c.is_whitespace() => {
                    self.state = State::Unsure { in_code: false };
                    continue;
                }
                State::Start | State::Inside => {}
                // An answer about such tags quotes them as code.
                State::Unsure { in_code } => {
                    self.backticks = if c == '`' { self.backticks + 1 } else { 0 };
                    self.in_fence ^= self.backticks == 3;
                    self.state = State::Unsure { in_code: self.in_fence || (c != '\n' && in_code != (c == '`')) };
                    spoken.text.push(c);
                }
                State::Answer => spoken.text.push(c),
            }
            rest = &rest[c.len_utf8()..];
        }
        self.held = rest.to_owned();
        spoken
    }
}
