//! `export`: the whole map, in the JSON shape of the PHP tool's index.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::listing::{FieldViews, ReturnTypes, best_text, sorted};
use super::relation::Relation;
use crate::base::digest::{self, Hasher};
use crate::map::Index;
use crate::map::index::{BACKEND, read_source};
use crate::map::key::{Key, Part};
use crate::map::links::{Diagnostic, Links};
use crate::map::model::{
    Method, Outline, Parameter, Signature, Span, Symbol, SymbolKind, Visibility,
};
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
    diagnostic: Diagnostic,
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

/// One end of a relation that a declaration states.
enum End<'a> {
    Id(String),
    /// A class-like by name. Its id depends on what it is, and on whether it is indexed.
    Class(&'a str),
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
            each_stated(path, outline, &mut |kind, source, target, span| {
                let target = match target {
                    End::Id(id) => id,
                    End::Class(name) => ids
                        .get(&Part::Class.key(name))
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
                .map(|diagnostic| ExportedDiagnostic { id: diagnostic.id(), diagnostic })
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

/// How many relations the export has for one file.
pub(in crate::map) fn count_relations(outline: &Outline, links: &Links) -> usize {
    let mut stated = 0;
    each_stated("", outline, &mut |_, _, _, _| stated += 1);
    stated + links.overrides.len() + links.distinct_calls().count()
}

fn each_stated(
    path: &str,
    outline: &Outline,
    see: &mut impl FnMut(&'static str, &str, End, &Span),
) {
    let file = format!("file:{path}");
    for symbol in outline.listed() {
        let (id, heritage) = (symbol.id(), &symbol.heritage);
        see("defines", &file, End::Id(id.clone()), &symbol.span);
        for (kind, classes) in [
            ("extends", &heritage.extends),
            ("implements", &heritage.implements),
            ("uses_trait", &heritage.uses),
        ] {
            for class in classes {
                see(kind, &id, End::Class(class), &symbol.span);
            }
        }
        for class in symbol.signature.classes() {
            see("references_type", &id, End::Class(class), &symbol.span);
        }
        for method in &symbol.methods {
            let method_id = symbol.method_id(method);
            for class in method.signature.classes() {
                see("references_type", &method_id, End::Class(class), &method.span);
            }
            see("declares_method", &id, End::Id(method_id), &method.span);
        }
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
            extends: sorted(&symbol.heritage.extends),
            implements: sorted(&symbol.heritage.implements),
            uses: sorted(&symbol.heritage.uses),
            templates: symbol.heritage.templates.iter().filter_map(template_name).collect(),
            methods: symbol.methods.iter().map(method).collect(),
            fields: FieldViews::of(symbol.declared_fields()),
        }
    }
}

impl Declaration {
    fn new(name: &str, span: &Span, attributes: &[String], signature: &Signature) -> Self {
        let parameter =
            |Parameter { name, declared, by_reference, variadic }: &Parameter| ExportedParameter {
                name: name.clone(),
                native_type: declared.native.as_ref().map(|written| written.text.clone()),
                phpdoc_type: declared.doc.as_ref().map(|written| written.text.clone()),
                resolved_type: best_text(declared),
                by_reference: *by_reference,
                variadic: *variadic,
            };
        Self {
            name: name.into(),
            line_start: span.line_start,
            line_end: span.line_end,
            attributes: attributes.to_vec(),
            parameters: signature.parameters.iter().map(parameter).collect(),
            returns: ReturnTypes::of(signature),
        }
    }
}
