//! PDF's dates, such as `D:20270109153000+01'00'`. Everything after the year is optional.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

pub(super) fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim().trim_start_matches("D:");
    let (digits, zone) = text.split_at(text.find(|each: char| !each.is_ascii_digit()).unwrap_or(text.len()));
    let part =
        |start: usize, usual: i8| digits.get(start..start + 2).map_or(Some(usual), |part| part.parse().ok());
    let year = digits.get(..4)?.parse().ok()?;
    let time =
        DateTime::new(year, part(4, 1)?, part(6, 1)?, part(8, 0)?, part(10, 0)?, part(12, 0)?, 0).ok()?;
    let zone_digits: String = zone.chars().filter(char::is_ascii_digit).collect();
    let number =
        |start: usize| zone_digits.get(start..start + 2).and_then(|part| part.parse().ok()).unwrap_or(0i32);
    let seconds = (3600 * number(0) + 60 * number(2)) * if zone.starts_with('-') { -1 } else { 1 };
    Offset::from_seconds(seconds).ok()?.to_timestamp(time).ok()
}

pub(super) fn format(date: Timestamp) -> String {
    date.strftime("D:%Y%m%d%H%M%SZ").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_with_their_zone_and_without_their_optional_parts() {
        let read = |text| parse(text).map(format);
        assert_eq!(read("D:20270109153000+01'30'").unwrap(), "D:20270109140000Z");
        assert_eq!(read("20270109233000-0100").unwrap(), "D:20270110003000Z");
        assert_eq!(read("D:2027").unwrap(), "D:20270101000000Z");
        assert_eq!(["", "yesterday", "D:20271399"].map(read), [None, None, None]);
    }
}
