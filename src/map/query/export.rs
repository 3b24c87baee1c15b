//! `export`: the whole map, in the JSON shape of the PHP tool's index.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::listing::{FieldViews, ReturnTypes, best_text, sorted};
use super::relation::Relation;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::digest::{self, Hasher};
use crate::map::Index;
use crate::map::index::BACKEND;
use crate::map::key::{Key, KeyKind};
use crate::map::model::{
    Attribute, Method, Outline, Parameter, Signature, Span, Symbol, SymbolKind, Visibility,
    attribute_names,
};
use crate::map::problems;
use crate::map::stamp::read_source;
use crate::map::structure::{End, each_declared};
use crate::map::types::Ty;

#[derive(Debug, Serialize)]
pub(crate) struct Export {
    backend: &'static str,
    diagnostics: Vec<ExportedDiagnostic>,
    files: Vec<ExportedFile>,
    fingerprint: Fingerprint,
    map_digest: String,
    relations: Vec<Relation>,
    root: String,
    schema_version: &'static str,
}

#[derive(Debug, Serialize)]
struct Fingerprint {
    composer_lock_sha256: String,
    source_digest: String,
}

#[derive(Debug, Serialize)]
struct ExportedDiagnostic {
    id: String,
    #[serde(flatten)]
    diagnostic: DiagnosticView,
}

/// A diagnostic with the keys that the PHP tool's index has.
#[derive(Debug, Serialize)]
pub(crate) struct DiagnosticView {
    severity: &'static str,
    kind: String,
    message: String,
    symbol_id: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

impl From<Diagnostic> for DiagnosticView {
    fn from(Diagnostic { severity, rule, subject, path, line, message, .. }: Diagnostic) -> Self {
        let severity = if severity < Severity::Warn { "info" } else { "warning" };
        Self { severity, kind: rule, message, symbol_id: subject, file: path, line }
    }
}

#[derive(Debug, Serialize)]
struct ExportedFile {
    namespace: String,
    path: String,
    sha256: String,
    symbols: Vec<ExportedSymbol>,
}

#[derive(Debug, Serialize)]
struct ExportedSymbol {
    kind: SymbolKind,
    fqn: String,
    #[serde(flatten)]
    declaration: Declaration,
    extends: Vec<String>,
    implements: Vec<String>,
    uses: Vec<String>,
    templates: Vec<String>,
    methods: Vec<ExportedMethod>,
    #[serde(flatten)]
    fields: FieldViews,
}

#[derive(Debug, Serialize)]
struct ExportedMethod {
    #[serde(flatten)]
    declaration: Declaration,
    visibility: Visibility,
    #[serde(rename = "static")]
    is_static: bool,
    #[serde(rename = "abstract")]
    is_abstract: bool,
    #[serde(rename = "final")]
    is_final: bool,
}

#[derive(Debug, Serialize)]
struct Declaration {
    name: String,
    line_start: usize,
    line_end: usize,
    attributes: Vec<String>,
    parameters: Vec<ExportedParameter>,
    #[serde(flatten)]
    returns: ReturnTypes,
}

#[derive(Debug, Serialize)]
struct ExportedParameter {
    name: String,
    native_type: Option<String>,
    phpdoc_type: Option<String>,
    resolved_type: Option<String>,
    by_reference: bool,
    variadic: bool,
}

impl Index {
    pub(crate) fn export(&self) -> Result<Export> {
        let rows = self.files()?;
        let outlines = rows.iter().map(|file| self.outline(file.id)).collect::<Result<Vec<_>>>()?;
        let symbols = outlines.iter().rev().flat_map(Outline::listed);
        let ids: FxHashMap<Key, _> = symbols.map(|symbol| (symbol.key(), symbol.id())).collect();
        let (mut files, mut relations, mut sources) = (Vec::new(), Vec::new(), Hasher::default());
        for (row, outline) in rows.iter().zip(&outlines) {
            let (path, links) = (&row.path, self.links(row.id)?);
            sources.update(format!("{path}\0{}\n", row.sha256));
            each_declared(path, outline, &mut |kind, source, target, span| {
                let target = match target {
                    End::Id(id) => id,
                    End::Class(name) => ids
                        .get(&KeyKind::Class.key(name))
                        .cloned()
                        .unwrap_or_else(|| format!("type:{name}")),
                };
                relations.push(Relation::structural(
                    kind,
                    source,
                    &target,
                    path,
                    (span.line_start, span.line_end),
                ));
            });
            relations.extend(
                links.overrides.iter().map(|link| Relation::of_override(path, &links, link)),
            );
            relations
                .extend(links.distinct_calls().map(|link| Relation::of_call(path, &links, link)));
            files.push(ExportedFile {
                namespace: outline.namespace().into(),
                path: path.clone(),
                sha256: digest::tagged(&row.sha256),
                symbols: outline.listed().map(|symbol| ExportedSymbol::of(symbol)).collect(),
            });
        }
        let lock = read_source(&self.place.root.join("composer.lock"));
        let diagnostics = self.diagnostics()?.into_iter();
        Ok(Export {
            backend: BACKEND,
            diagnostics: diagnostics
                .map(|diagnostic| ExportedDiagnostic {
                    id: problems::id_of(&diagnostic),
                    diagnostic: diagnostic.into(),
                })
                .collect(),
            files,
            fingerprint: Fingerprint {
                composer_lock_sha256: digest::tagged(&lock.map_or("none".into(), digest::sha256)),
                source_digest: digest::tagged(&sources.finish()),
            },
            map_digest: self.totals()?.map_digest,
            relations,
            root: self.place.root.to_string(),
            schema_version: "2.0",
        })
    }
}

impl ExportedSymbol {
    fn of(symbol: &Symbol) -> Self {
        let template_name = |template: &Ty| match template {
            Ty::Template(name, _) => Some(name.clone()),
            _ => None,
        };
        let method = |method: &Method| ExportedMethod {
            declaration: Declaration::new(
                &method.name,
                &method.span,
                &method.attributes,
                &method.signature,
            ),
            visibility: method.modifiers.visibility,
            is_static: method.modifiers.is_static,
            is_abstract: method.modifiers.is_abstract,
            is_final: method.modifiers.is_final,
        };
        Self {
            kind: symbol.kind,
            fqn: symbol.fqn.clone(),
            declaration: Declaration::new(
                symbol.name(),
                &symbol.span,
                &symbol.attributes,
                &symbol.signature,
            ),
            extends: sorted(&symbol.inheritance.extends),
            implements: sorted(&symbol.inheritance.implements),
            uses: sorted(&symbol.inheritance.uses),
            templates: symbol.inheritance.templates.iter().filter_map(template_name).collect(),
            methods: symbol.methods.iter().map(method).collect(),
            fields: FieldViews::of(symbol.declared_fields()),
        }
    }
}

impl Declaration {
    fn new(name: &str, span: &Span, attributes: &[Attribute], signature: &Signature) -> Self {
        let parameter = |Parameter { name, declared, by_reference, variadic, .. }: &Parameter| {
            ExportedParameter {
                name: name.clone(),
                native_type: declared.native.as_ref().map(|written| written.text.clone()),
                phpdoc_type: declared.doc.as_ref().map(|written| written.text.clone()),
                resolved_type: best_text(declared),
                by_reference: *by_reference,
                variadic: *variadic,
            }
        };
        Self {
            name: name.into(),
            line_start: span.line_start,
            line_end: span.line_end,
            attributes: attribute_names(attributes),
            parameters: signature.parameters.iter().map(parameter).collect(),
            returns: ReturnTypes::of(signature),
        }
    }
}
