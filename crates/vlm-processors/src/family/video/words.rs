//! Times and counts as the prompts spell them.

/// `MM:SS`, with as many minutes as it takes.
pub(super) fn minutes(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{:02}:{:02}", seconds / 60, seconds % 60)
}

/// `H:MM:SS`, as Python prints a `timedelta`.
pub(super) fn hours(seconds: f64) -> String {
    let seconds = seconds as u64;
    let days = match seconds / 86_400 {
        0 => String::new(),
        1 => "1 day, ".into(),
        days => format!("{days} days, "),
    };
    let (hour, minute) = (seconds / 3600 % 24, seconds / 60 % 60);
    format!("{days}{hour}:{minute:02}:{:02}", seconds % 60)
}

/// A number in English, as num2words writes it.
pub(super) fn cardinal(number: usize) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    let word = |list: &'static str, at| list.split(' ').nth(at).unwrap_or_default();
    let (unit, name) = match (number, number % 10) {
        (..20, _) => return word(SMALL, number).into(),
        (20..100, 0) => return word(TENS, number / 10 - 2).into(),
        (20..100, ones) => return format!("{}-{}", cardinal(number - ones), cardinal(ones)),
        (100..1000, _) => (100, "hundred"),
        (1000..1_000_000, _) => (1000, "thousand"),
        _ => (1_000_000, "million"),
    };
    let head = format!("{} {name}", cardinal(number / unit));
    match number % unit {
        0 => head,
        rest @ ..100 => format!("{head} and {}", cardinal(rest)),
        rest => format!("{head}, {}", cardinal(rest)),
    }
}
