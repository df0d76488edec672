//! Settings. Each is a flag, an environment variable and a key of `ibid.toml`, in that order of strength.

mod auth;
mod layers;
mod presets;
mod saved;
mod search;
mod values;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use clap::{ArgAction, Args};
use ipnet::IpNet;
use url::Url;

pub use auth::{Auth, AuthSettings};
pub use layers::layered;
pub use presets::ChatKind;
pub use saved::{ChatServer, Connection, Role, Saved, SavedSearch};
pub use search::{ProviderName, SafeSearch, SearchSettings};
pub use values::{Secret, count, domain, typed_address};

#[derive(Args, Clone, Debug)]
pub struct Settings {
    /// The settings file [default: ./ibid.toml, else ibid/ibid.toml in the user's configuration folder]
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub config: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Server")]
    pub server: ServerSettings,
    #[command(flatten, next_help_heading = "Sign-in and quotas")]
    pub auth: AuthSettings,
    #[command(flatten, next_help_heading = "Search")]
    pub search: SearchSettings,
    #[command(flatten, next_help_heading = "Fetching")]
    pub fetch: FetchSettings,
    #[command(flatten, next_help_heading = "Chat model")]
    pub chat: ChatSettings,
    #[command(flatten, next_help_heading = "Research mode")]
    pub research: ResearchSettings,
    #[command(flatten, next_help_heading = "Audits and watches")]
    pub audit: AuditSettings,
    #[command(flatten, next_help_heading = "Local models")]
    pub models: ModelSettings,
}

#[derive(Args, Clone, Debug)]
pub struct ServerSettings {
    /// Address and port to serve on
    #[arg(long, default_value = "127.0.0.1:3000", value_name = "ADDRESS", value_parser = values::socket_address)]
    pub listen: SocketAddr,
    /// The path prefix behind a proxy, such as /ask
    #[arg(long, default_value = "/", value_name = "PATH", value_parser = values::base_path)]
    pub base_path: String,
    /// Host names by which people reach the server, besides localhost and IP addresses
    #[arg(long, value_delimiter = ',', value_name = "NAMES", value_parser = domain)]
    pub hosts: Vec<String>,
    /// The address at which people reach ibid, for share links and browsers' search bars [default: as they asked]
    #[arg(long, value_name = "URL", value_parser = values::service_url)]
    pub public_url: Option<Url>,
    /// Whether providers can be changed in the browser [default: by administrators; with no sign-in, if only this machine reaches ibid]
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    pub setup: Option<bool>,
    /// Where the database is kept [default: ibid in the user's data folder]
    #[arg(long, value_name = "FOLDER")]
    pub data_dir: Option<PathBuf>,
    /// PostgreSQL with pgvector, instead of the SQLite database in the data folder
    #[arg(long, value_name = "URL")]
    pub database_url: Option<Secret>,
    /// Delete threads to which nothing was added for this long [default: keep them]
    #[arg(id = "retention_days", long = "retention-days", value_name = "DAYS", value_parser = values::days)]
    pub retention: Option<Duration>,
    /// Questions answered at once; more are refused
    #[arg(long, default_value = "32", value_name = "COUNT", value_parser = values::count)]
    pub max_answers: usize,
    /// The longest question, in characters
    #[arg(long, default_value = "8000", value_name = "COUNT", value_parser = values::count)]
    pub max_question_chars: usize,
    /// The largest request to the API
    #[arg(id = "max_request_mb", long = "max-request-mb", default_value = "1", value_name = "MB", value_parser = values::megabytes)]
    pub max_request_bytes: usize,
    /// The most that one person's uploads may take
    #[arg(id = "uploads_mb", long = "uploads-mb", default_value = "2000", value_name = "MB", value_parser = values::megabytes)]
    pub upload_bytes: usize,
    /// What to log: error, warn, info or debug
    #[arg(long, default_value = "info", value_name = "LEVEL")]
    pub log: tracing::Level,
    /// Write the log as lines of JSON
    #[arg(long, default_value = "false", value_name = "BOOL", action = ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub log_json: bool,
    /// How long answers may take to finish once the server is told to stop
    #[arg(long, default_value = "60", value_name = "SECONDS", value_parser = values::seconds)]
    pub shutdown_timeout: Duration,
}

#[derive(Args, Clone, Debug)]
pub struct FetchSettings {
    /// Private networks that pages may be fetched from, such as 10.0.0.0/8
    #[arg(long, value_delimiter = ',', value_name = "NETWORKS", value_parser = values::network)]
    pub fetch_allow: Vec<IpNet>,
    /// If set, only these sites are searched and read
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS", value_parser = domain)]
    pub allow_domains: Vec<String>,
    /// Sites that are never read
    #[arg(long, value_delimiter = ',', value_name = "DOMAINS", value_parser = domain)]
    pub block_domains: Vec<String>,
    /// An address or URL at which sites can reach you; sent in the User-Agent
    #[arg(long, value_name = "TEXT", value_parser = values::header_text)]
    pub contact: Option<String>,
    /// Obey robots.txt
    #[arg(long, default_value = "true", value_name = "BOOL", action = ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub robots: bool,
    /// Fetch and show cited pages' pictures, and stills of videos
    #[arg(long, default_value = "true", value_name = "BOOL", action = ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub pictures: bool,
    /// An HTTP or SOCKS5 proxy for requests to the internet
    #[arg(long, value_name = "URL")]
    pub proxy: Option<Secret>,
    /// Requests open to one host at a time
    #[arg(long, default_value = "6", value_name = "COUNT", value_parser = values::count)]
    pub host_connections: usize,
    /// The longest wait for pages
    #[arg(long, default_value = "8", value_name = "SECONDS", value_parser = values::seconds)]
    pub page_timeout: Duration,
    /// The longest that one page or file may take to parse
    #[arg(long, default_value = "10", value_name = "SECONDS", value_parser = values::seconds)]
    pub parse_timeout: Duration,
    /// A Chromium, by name or path, for pages that need scripts to show any text [default: none]
    #[arg(long, value_name = "PROGRAM")]
    pub browser: Option<PathBuf>,
    /// The longest that it may take over one page
    #[arg(long, default_value = "15", value_name = "SECONDS", value_parser = values::seconds)]
    pub browser_timeout: Duration,
    /// Tesseract, by name or path, for scans and pictures, or `none`
    #[arg(long, default_value = "tesseract", value_name = "PROGRAM")]
    pub tesseract: PathBuf,
    /// The languages of scans, as Tesseract names them, such as eng+deu
    #[arg(long, default_value = "eng", value_name = "NAMES")]
    pub ocr_languages: String,
    /// The largest HTML or text page, unpacked
    #[arg(id = "max_page_mb", long = "max-page-mb", default_value = "10", value_name = "MB", value_parser = values::megabytes)]
    pub max_page_bytes: usize,
    /// The largest PDF or office file
    #[arg(id = "max_pdf_mb", long = "max-pdf-mb", default_value = "30", value_name = "MB", value_parser = values::megabytes)]
    pub max_pdf_bytes: usize,
    /// Memory for cleaned pages
    #[arg(id = "page_cache_mb", long = "page-cache-mb", default_value = "64", value_name = "MB", value_parser = values::megabytes)]
    pub page_cache_bytes: usize,
}

#[derive(Args, Clone, Debug)]
pub struct ChatSettings {
    /// An OpenAI-compatible server, such as http://localhost:11434/v1. With none, answers are quotations
    #[arg(long, value_name = "URL", value_parser = values::service_url)]
    pub llm_url: Option<Url>,
    /// The model's name on that server. With several, people choose, and the first is the default
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub llm_model: Vec<String>,
    /// The server's API key
    #[arg(long, value_name = "KEY")]
    pub llm_key: Option<Secret>,
    /// Whether the server is outside your own network [default: judged by its address]
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    pub llm_hosted: Option<bool>,
    /// The model's window [default: as the server says, else 4096]
    #[arg(long, value_name = "TOKENS", value_parser = values::count)]
    pub llm_context: Option<usize>,
    /// A cheaper model, which rewrites follow-ups and plans research
    #[arg(long, value_name = "NAME")]
    pub llm_small_model: Option<String>,
    /// A model that stands in when another gives no answer
    #[arg(long, value_name = "NAME")]
    pub llm_fallback_model: Option<String>,
    /// Where the setup page looks for a local server, when asked to [default: the usual ports of this machine]
    #[arg(long, value_delimiter = ',', default_value = presets::LOCAL_SERVERS, hide_default_value = true, value_name = "URLS", value_parser = values::service_url)]
    pub llm_local_urls: Vec<Url>,
    /// Sent only if set, and dropped if the server refuses it
    #[arg(long, value_name = "NUMBER")]
    pub llm_temperature: Option<f64>,
    /// The longest wait for the model's first token
    #[arg(long, default_value = "120", value_name = "SECONDS", value_parser = values::seconds)]
    pub llm_first_token_timeout: Duration,
    /// The longest wait between tokens
    #[arg(long, default_value = "30", value_name = "SECONDS", value_parser = values::seconds)]
    pub llm_token_timeout: Duration,
    /// The most that source text and its labels may take of the prompt; by default, it follows the window and the length
    #[arg(long, value_name = "TOKENS", value_parser = values::count)]
    pub evidence_tokens: Option<usize>,
    /// Which sentences the model is asked to judge, in one more call after it has written
    #[arg(long, default_value = "foreign", value_name = "WHICH")]
    pub llm_judge: Judging,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Judging {
    /// Those in a language that the local models cannot judge
    Foreign,
    /// All that the local models did not confirm
    Doubted,
    None,
}

#[derive(Args, Clone, Debug)]
pub struct ResearchSettings {
    /// Rounds of searching
    #[arg(long, default_value = "3", value_name = "COUNT", value_parser = values::count)]
    pub research_rounds: usize,
    /// Pages read
    #[arg(long, default_value = "120", value_name = "COUNT", value_parser = values::count)]
    pub research_pages: usize,
    /// The chat model's tokens, read and written
    #[arg(long, default_value = "150000", value_name = "TOKENS", value_parser = values::count)]
    pub research_tokens: usize,
    /// The time for searching, after which the report is written
    #[arg(long, default_value = "300", value_name = "SECONDS", value_parser = values::seconds)]
    pub research_timeout: Duration,
    /// Reports and audits in progress at once; more are refused
    #[arg(long, default_value = "4", value_name = "COUNT", value_parser = values::count)]
    pub max_research: usize,
}

#[derive(Args, Clone, Debug)]
pub struct AuditSettings {
    /// The longest draft, in characters
    #[arg(long, default_value = "100000", value_name = "COUNT", value_parser = values::count)]
    pub max_draft_chars: usize,
    /// Searches for one draft
    #[arg(long, default_value = "100", value_name = "COUNT", value_parser = values::count)]
    pub audit_searches: usize,
    /// The time for one draft, after which the rest is left unchecked
    #[arg(long, default_value = "1200", value_name = "SECONDS", value_parser = values::seconds)]
    pub audit_timeout: Duration,
    /// Questions that one person may watch
    #[arg(long, default_value = "20", value_name = "COUNT", value_parser = values::count)]
    pub max_watches: usize,
}

#[derive(Args, Clone, Debug)]
pub struct ModelSettings {
    /// Where models and ONNX Runtime are kept [default: ibid/models in the user's cache folder]
    #[arg(long, value_name = "FOLDER")]
    pub models_dir: Option<PathBuf>,
    /// The embedder for English: a Hugging Face name or a folder
    #[arg(long, default_value = "Xenova/all-MiniLM-L6-v2", value_name = "MODEL")]
    pub embedding_model: String,
    /// The embedder for other languages
    #[arg(long, default_value = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", value_name = "MODEL")]
    pub multilingual_model: String,
    /// The reranker for English
    #[arg(long, default_value = "cross-encoder/ms-marco-MiniLM-L6-v2", value_name = "MODEL")]
    pub reranking_model: String,
    /// The model that finds the answering words to quote, or `none`
    #[arg(long, default_value = "deepset/tinyroberta-squad2", value_name = "MODEL")]
    pub reader_model: String,
    /// The entailment model that checks sentences
    #[arg(long, default_value = "cross-encoder/nli-deberta-v3-xsmall", value_name = "MODEL")]
    pub entailment_model: String,
    /// A larger entailment model, for what that one cannot settle, or `none`
    #[arg(long, default_value = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", value_name = "MODEL")]
    pub second_opinion_model: String,
    /// The longest wait for that model, after which a sentence is left unchecked
    #[arg(long, default_value = "20", value_name = "SECONDS", value_parser = values::seconds)]
    pub second_opinion_timeout: Duration,
    /// Threads that run the local models [default: the cores, up to 16]
    #[arg(long, value_name = "COUNT", value_parser = values::count)]
    pub model_threads: Option<usize>,
}

impl ServerSettings {
    /// The home page's address without its last slash, for when no request shows it.
    pub fn url(&self) -> String {
        let origin = self.public_url.as_ref().map(|url| url.origin().ascii_serialization());
        origin.unwrap_or_else(|| format!("http://{}", self.listen)) + &self.base_path
    }

    pub fn data_folder(&self) -> PathBuf {
        self.data_dir.clone().unwrap_or_else(|| dirs::data_local_dir().unwrap_or_default().join("ibid"))
    }

    pub fn is_own_name(&self, name: &str) -> bool {
        self.hosts
            .iter()
            .map(String::as_str)
            .chain(self.public_url.as_ref().and_then(Url::host_str))
            .any(|own| own == name)
    }
}

impl ModelSettings {
    pub fn folder(&self) -> PathBuf {
        // The release archive brings its own.
        let beside =
            || Some(std::env::current_exe().ok()?.with_file_name("ibid-models")).filter(|folder| folder.is_dir());
        self.models_dir
            .clone()
            .or_else(beside)
            .unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("ibid/models"))
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(2, usize::from)
}

impl FetchSettings {
    /// The most bytes that a file with this start may have.
    pub fn size_limit(&self, start: &[u8]) -> usize {
        let containers: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
        if is_pdf(start) || containers.iter().any(|signature| start.starts_with(signature)) {
            self.max_pdf_bytes
        } else {
            self.max_page_bytes
        }
    }
}

/// By its signature, which may follow some white space or a byte-order mark.
pub fn is_pdf(start: &[u8]) -> bool {
    start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start().starts_with(b"%PDF-")
}
