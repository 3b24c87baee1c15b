//! The report of an `init` command, as text and as `{ok, lines: [{status, subject, detail}]}`.

use serde::{Serialize, Serializer};

use crate::init::{Change, Line, Report};
use crate::ui::{Page, Render, Tag};

#[derive(Serialize)]
struct Row<'a> {
    #[serde(skip)]
    tag: Tag,
    status: String,
    subject: &'a str,
    detail: String,
}

fn rows(report: &Report) -> impl Iterator<Item = Row<'_>> {
    report.lines.iter().map(|line| {
        let (tag, status, subject, detail) = match line {
            Line::Checked(it) => {
                (it.severity.into(), it.severity.to_string(), &it.rule, it.message.clone())
            }
            Line::Changed { change, path, detail } if report.is_dry_run => {
                (Tag::DryRun, "dry_run".into(), path, format!("would {change} ({detail})"))
            }
            Line::Changed { change, path, detail } => {
                let tag = match change {
                    Change::Create => Tag::Create,
                    Change::Update => Tag::Other("UPDATE"),
                    Change::Remove => Tag::Other("REMOVE"),
                };
                (tag, change.to_string(), path, detail.clone())
            }
            Line::ForUser { host, step } => {
                (Tag::Other("IMPORTANT"), "important".into(), host, (*step).into())
            }
        };
        Row { tag, status, subject, detail }
    })
}

impl Render for Report {
    fn render(&self, page: &mut Page) {
        for Row { tag, subject, detail, .. } in rows(self) {
            page.tagged(tag, format_args!("{subject}: {detail}"));
        }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let lines: Vec<_> = rows(self).collect();
        serde_json::json!({"ok": self.is_ok(), "lines": lines}).serialize(serializer)
    }
}
