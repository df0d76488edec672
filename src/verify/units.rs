//! Units of measure and currencies, and how amounts in one compare with amounts in another.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub struct Unit {
    /// In lower case and the singular, with bars between.
    spellings: &'static str,
    /// Units of one quantity convert into each other. Each currency is a quantity of its own.
    quantity: &'static str,
    /// In the quantity's base unit: the size of one, and where its scale starts.
    size: f64,
    zero: f64,
}

const fn unit(quantity: &'static str, spellings: &'static str, size: f64) -> Unit {
    Unit { spellings, quantity, size, zero: 0.0 }
}

const DAY: f64 = 86_400.0;
const UNITS: &[Unit] = &[
    unit("length", "mm|millimetre|millimeter", 0.001),
    unit("length", "cm|centimetre|centimeter", 0.01),
    unit("length", "m|metre|meter", 1.0),
    unit("length", "km|kilometre|kilometer", 1000.0),
    unit("length", "inch|inches", 0.0254),
    unit("length", "ft|foot|feet", 0.3048),
    unit("length", "yd|yard", 0.9144),
    unit("length", "mi|mile", 1609.344),
    unit("area", "m²|sq m|square metre|square meter", 1.0),
    unit("area", "km²|sq km|square kilometre|square kilometer", 1e6),
    unit("area", "sq ft|square foot|square feet", 0.092_903),
    unit("area", "sq mi|square mile", 2_589_988.0),
    unit("area", "acre", 4046.856),
    unit("area", "ha|hectare", 1e4),
    unit("mass", "mcg|µg|μg|microgram", 1e-6),
    unit("mass", "mg|milligram", 0.001),
    unit("mass", "g|gram", 1.0),
    unit("mass", "kg|kilogram|kilo", 1000.0),
    unit("mass", "oz|ounce", 28.3495),
    unit("mass", "lb|pound", 453.592),
    unit("mass", "ton|tonne|metric ton", 1e6),
    unit("volume", "ml|millilitre|milliliter", 0.001),
    unit("volume", "l|litre|liter", 1.0),
    unit("volume", "tsp|teaspoon", 0.005),
    unit("volume", "tbsp|tablespoon", 0.015),
    unit("volume", "cup", 0.24),
    unit("volume", "gal|gallon", 3.785),
    unit("time", "ms|millisecond", 0.001),
    unit("time", "sec|second", 1.0),
    unit("time", "min|minute", 60.0),
    unit("time", "hr|hour", 3600.0),
    unit("time", "day", DAY),
    unit("time", "week", 7.0 * DAY),
    unit("time", "month", 30.44 * DAY),
    unit("time", "yr|year", 365.25 * DAY),
    unit("time", "decade", 3652.5 * DAY),
    unit("speed", "km/h|kph|kilometres per hour|kilometers per hour", 1.0),
    unit("speed", "mph|miles per hour|miles an hour", 1.609_344),
    unit("speed", "knot", 1.852),
    unit("data", "bit", 0.125),
    unit("data", "byte", 1.0),
    unit("data", "kb|kib|kilobyte", 1024.0),
    unit("data", "mb|mib|megabyte", 1_048_576.0),
    unit("data", "gb|gib|gigabyte", 1_073_741_824.0),
    unit("data", "tb|tib|terabyte", 1_099_511_627_776.0),
    unit("power", "w|watt", 1.0),
    unit("power", "kw|kilowatt", 1e3),
    unit("power", "mw|megawatt", 1e6),
    unit("power", "gw|gigawatt", 1e9),
    unit("temperature", "°c|° c|ºc|℃|celsius|degrees c|degrees celsius", 1.0),
    Unit {
        zero: -160.0 / 9.0,
        ..unit("temperature", "°f|° f|ºf|℉|fahrenheit|degrees f|degrees fahrenheit", 5.0 / 9.0)
    },
    unit("share", "%|percent|per cent", 1.0),
    unit("change of share", "percentage point|percent point|pp", 1.0),
    unit("change of share", "basis point", 0.01),
    unit("dollars", "$|usd|dollar|us dollar", 1.0),
    unit("euros", "€|eur|euro", 1.0),
    unit("sterling", "£|gbp|pound", 1.0),
    unit("yen", "¥|jpy|yen", 1.0),
    unit("yuan", "¥|cny|rmb|yuan", 1.0),
    unit("rupees", "₹|inr|rupee", 1.0),
];

static AFTER_A_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let mut spellings: Vec<&str> = UNITS.iter().flat_map(|unit| unit.spellings.split('|')).collect();
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    let spellings: Vec<String> = spellings.into_iter().map(regex::escape).collect();
    Regex::new(&format!(r"(?i)^([\s-]?({})s?)(?:$|[^\w])", spellings.join("|"))).expect("a valid pattern")
});
static BEFORE_A_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CNY|INR))\s?$").expect("a valid pattern"));

/// What a spelling may mean, as "pounds" is a weight or a currency. It is empty for a bare number.
pub type Meanings = Vec<&'static Unit>;

fn meanings(spelling: &str) -> Meanings {
    let spelling = spelling.to_lowercase();
    UNITS.iter().filter(|unit| unit.spellings.split('|').any(|known| known == spelling)).collect()
}

/// The unit that the text starts with, and the bytes that it takes.
pub fn opening(text: &str) -> Option<(Meanings, usize)> {
    AFTER_A_NUMBER.captures(text).map(|found| (meanings(&found[2]), found[1].len()))
}

/// The currency that the text ends with, and the bytes that it takes.
pub fn closing(text: &str) -> Option<(Meanings, usize)> {
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(8))..];
    BEFORE_A_NUMBER.captures(end).map(|found| (meanings(&found[1]), found[0].len()))
}

impl Unit {
    /// None if the two measure different things.
    pub fn convert(&self, amount: f64, into: &Self) -> Option<f64> {
        (self.quantity == into.quantity).then(|| (amount * self.size + self.zero - into.zero) / into.size)
    }
}
