//! Saved email, mailboxes, and pages saved as MHTML. Attachments are named, not read.

use mail_parser::{Address, Message, MessageParser, MimeHeaders, PartType, mailbox::mbox::MessageIterator};

use super::{ExtractError, append, decode, html, plain};
use crate::{
    domain::{BlockKind, Page, Place},
    text,
};

/// Of messages forwarded inside messages. Deeper ones are only named.
const MAX_DEPTH: usize = 5;

pub fn read(bytes: &[u8]) -> Result<Page, ExtractError> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
    let (parser, mut page) = (MessageParser::default(), Page::default());
    let damaged = || ExtractError::Damaged("email".to_owned());
    if bytes.starts_with(b"From ") {
        for (number, saved) in (1..).zip(MessageIterator::new(bytes).map_while(Result::ok)) {
            page.begin(Place::Part(format!("message {number}")));
            match push(&mut page, &parser.parse(saved.contents()).ok_or_else(damaged)?, 0) {
                Err(ExtractError::EncryptedMail) => page.push(BlockKind::Paragraph, "[encrypted message]", None),
                outcome => outcome?,
            }
        }
        return Ok(page);
    }
    let message = parser.parse(bytes).ok_or_else(damaged)?;
    push(&mut page, &message, 0)?;
    page.metadata.title = text::shortened(message.subject().unwrap_or_default(), 300);
    let sender = message.from().and_then(Address::first).and_then(|from| from.name().or(from.address()));
    page.metadata.author = sender.map(|sender| text::shortened(sender, 200));
    page.metadata.published = day(&message);
    Ok(page)
}

fn day(message: &Message) -> Option<jiff::civil::Date> {
    let date = message.date()?;
    jiff::civil::Date::new(date.year as i16, date.month as i8, date.day as i8).ok()
}

fn people(address: &Address) -> String {
    let person = |it: &mail_parser::Addr| match (it.name(), it.address()) {
        (Some(name), Some(address)) => format!("{name} ({address})"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    };
    address.iter().map(person).collect::<Vec<_>>().join(", ")
}

fn push(page: &mut Page, message: &Message, depth: usize) -> Result<(), ExtractError> {
    if message
        .content_type()
        .and_then(|kind| kind.subtype())
        .is_some_and(|kind| kind == "encrypted" || kind.ends_with("pkcs7-mime"))
    {
        return Err(ExtractError::EncryptedMail);
    }
    page.push(BlockKind::Heading(1), &text::one_line(message.subject().unwrap_or_default()), None);
    let names: Vec<&str> = message.attachments().filter_map(|part| part.attachment_name()).collect();
    let headers = [
        ("From", message.from().map(people)),
        ("To", message.to().map(people)),
        ("Cc", message.cc().map(people)),
        ("Date", day(message).map(|day| day.to_string())),
        ("Attachments", (!names.is_empty()).then(|| names.join(", "))),
    ];
    for (name, value) in headers {
        let line = value.map(|value| text::one_line(&format!("{name}: {value}")));
        page.push(BlockKind::Item { depth: 0, number: None }, &line.unwrap_or_default(), None);
    }
    // The HTML form, where there is one, keeps tables and powers.
    for part in message.html_bodies() {
        match &part.body {
            _ if part.is_encoding_problem => return Err(ExtractError::Damaged("email".to_owned())),
            PartType::Html(source) => append(page, &html::all_content(source)?),
            PartType::Text(source) => append(page, &plain::text(&decode::without_base64(&source.replace('\r', "")))),
            _ => {}
        }
    }
    let mut forwarded = message.attachments().filter_map(|part| part.message()).filter(|_| depth < MAX_DEPTH);
    forwarded.try_for_each(|inner| push(page, inner, depth + 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_is_decoded_and_its_attachments_named() {
        let saved = "From: Ilse <i@example.org>\nSubject: =?utf-8?Q?Caf=C3=A9?=\nDate: Tue, 3 Mar 2026 10:00:00 +0000\n\
            Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\nContent-Transfer-Encoding: base64\n\n\
            UmVudCBpcyBkdWUu\n--b\nContent-Type: application/pdf; name=bill.pdf\n\nJVBERi0x\n--b--\n";
        let page = crate::extract::read_named("a.eml", saved).unwrap();
        let head = "# Café\n\n- From: Ilse (i@example.org)\n- Date: 2026-03-03\n- Attachments: bill.pdf";
        assert_eq!(page.text, format!("{head}\n\nRent is due."));
        assert_eq!(page.metadata.author.as_deref(), Some("Ilse"));
    }
}
