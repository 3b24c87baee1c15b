//! A file's symbols, as answers show them.

use anyhow::Result;
use serde::Serialize;

use super::cut;
use crate::base::error::refuse;
use crate::base::order;
use crate::base::step::Step;
use crate::map::Index;
use crate::map::model::{
    Declared, Field, FieldKind, Method, Outline, Parameter, Signature, Symbol, SymbolKind,
    Visibility, attribute_names,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most entries in each list.
    pub(crate) entries: usize,
    /// The most symbols for each file.
    pub(crate) symbols: usize,
    /// The most methods for each symbol; likewise for its properties, constants and cases.
    pub(crate) methods: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct FileView {
    pub(crate) path: String,
    pub(crate) namespace: String,
    pub(crate) symbols: Vec<SymbolView>,
    pub(crate) symbols_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct SymbolView {
    pub(crate) kind: SymbolKind,
    pub(crate) name: String,
    pub(crate) fqn: String,
    pub(crate) line_start: usize,
    pub(crate) line_end: usize,
    pub(crate) extends: Vec<String>,
    pub(crate) implements: Vec<String>,
    pub(crate) uses: Vec<String>,
    pub(crate) attributes: Vec<String>,
    #[serde(flatten)]
    pub(crate) signature: SignatureView,
    pub(crate) methods: Vec<MethodView>,
    pub(crate) methods_omitted: usize,
    #[serde(flatten)]
    pub(crate) fields: FieldViews,
    pub(crate) fields_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct MethodView {
    pub(crate) name: String,
    pub(crate) visibility: Visibility,
    #[serde(rename = "static")]
    pub(crate) is_static: bool,
    pub(crate) line_start: usize,
    pub(crate) line_end: usize,
    pub(crate) attributes: Vec<String>,
    #[serde(flatten)]
    pub(crate) signature: SignatureView,
}

#[derive(Debug, Serialize)]
pub(crate) struct SignatureView {
    params: Vec<String>,
    return_type: Option<String>,
    #[serde(flatten)]
    returns: ReturnTypes,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReturnTypes {
    #[serde(rename = "native_return_type")]
    native: Option<String>,
    #[serde(rename = "phpdoc_return_type")]
    phpdoc: Option<String>,
    #[serde(rename = "resolved_return_type")]
    resolved: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct FieldViews {
    pub(crate) cases: Vec<FieldView>,
    pub(crate) constants: Vec<FieldView>,
    pub(crate) properties: Vec<FieldView>,
}

#[derive(Debug, Serialize)]
pub(crate) struct FieldView {
    pub(crate) line: usize,
    pub(crate) name: String,
    #[serde(rename = "static")]
    pub(crate) is_static: bool,
    #[serde(rename = "type")]
    pub(crate) ty: Option<String>,
    pub(crate) visibility: Visibility,
}

impl Index {
    /// `path` starts at the root.
    pub(crate) fn file(&self, path: &str, limits: Limits) -> Result<FileView> {
        let Some(file) = self.file_at(path)? else {
            let name = path.rsplit('/').next().unwrap_or(path);
            refuse!(
                NotFound,
                "{path} is not in the map";
                "`{}` finds files by name; `{}` names those that it skips",
                Step::QueryMap { name: Some(name.into()) }, Step::BuildMap
            );
        };
        Ok(FileView::whole(path, &self.outline(file.id)?, limits))
    }
}

impl FileView {
    pub(super) fn whole(path: &str, outline: &Outline, limits: Limits) -> Self {
        let symbols =
            outline.listed().map(|symbol| SymbolView::new(symbol, limits, |_| true, |_| true));
        Self::new(path, outline.namespace(), symbols.collect(), limits.symbols)
    }

    pub(super) fn new(
        path: &str,
        namespace: &str,
        mut symbols: Vec<SymbolView>,
        limit: usize,
    ) -> Self {
        let symbols_omitted = cut(&mut symbols, limit);
        Self { path: path.into(), namespace: namespace.into(), symbols, symbols_omitted }
    }
}

impl SymbolView {
    pub(super) fn new(
        symbol: &Symbol,
        limits: Limits,
        shows_method: impl Fn(&Method) -> bool,
        shows_field: impl Fn(&Field) -> bool,
    ) -> Self {
        let mut methods: Vec<_> =
            symbol.methods.iter().filter(|method| shows_method(method)).collect();
        let methods_omitted = cut(&mut methods, limits.methods);
        let mut fields =
            FieldViews::of(symbol.declared_fields().filter(|field| shows_field(field)));
        let lists = [&mut fields.cases, &mut fields.constants, &mut fields.properties];
        let fields_omitted = lists.into_iter().map(|list| cut(list, limits.methods)).sum();
        Self {
            kind: symbol.kind,
            name: symbol.name().into(),
            fqn: symbol.fqn.clone(),
            line_start: symbol.span.line_start,
            line_end: symbol.span.line_end,
            extends: sorted(&symbol.inheritance.extends),
            implements: sorted(&symbol.inheritance.implements),
            uses: sorted(&symbol.inheritance.uses),
            attributes: attribute_names(&symbol.attributes),
            signature: SignatureView::of(&symbol.signature),
            methods: methods.into_iter().map(MethodView::of).collect(),
            methods_omitted,
            fields,
            fields_omitted,
        }
    }

    /// `class A extends B implements C`, or `function f(int $a): int`.
    pub(crate) fn heading(&self) -> String {
        let mut heading = format!("{} {}", self.kind.as_str(), self.fqn);
        if self.kind == SymbolKind::Function {
            return heading + &self.signature.text();
        }
        for (word, names) in
            [("extends", &self.extends), ("implements", &self.implements), ("uses", &self.uses)]
        {
            if !names.is_empty() {
                heading.extend([" ", word, " ", &names.join(", ")]);
            }
        }
        heading
    }
}

impl MethodView {
    pub(super) fn of(method: &Method) -> Self {
        Self {
            name: method.name.clone(),
            visibility: method.modifiers.visibility,
            is_static: method.modifiers.is_static,
            line_start: method.span.line_start,
            line_end: method.span.line_end,
            attributes: attribute_names(&method.attributes),
            signature: SignatureView::of(&method.signature),
        }
    }

    /// `+ static of(int $cents): Money`
    pub(crate) fn heading(&self) -> String {
        let (sign, word) = (self.visibility.sign(), if self.is_static { "static " } else { "" });
        format!("{sign} {word}{}{}", self.name, self.signature.text())
    }
}

impl Visibility {
    pub(crate) fn sign(self) -> char {
        match self {
            Self::Public => '+',
            Self::Protected => '#',
            Self::Private => '-',
        }
    }
}

impl SignatureView {
    fn of(signature: &Signature) -> Self {
        let parameter = |parameter: &Parameter| {
            let ty = best_text(&parameter.declared).map(|ty| ty + " ").unwrap_or_default();
            let reference = if parameter.by_reference { "&" } else { "" };
            let spread = if parameter.variadic { "..." } else { "" };
            format!("{ty}{reference}{spread}${}", parameter.name)
        };
        Self {
            params: signature.parameters.iter().map(parameter).collect(),
            return_type: best_text(&signature.returns),
            returns: ReturnTypes::of(signature),
        }
    }

    fn text(&self) -> String {
        let result = self.return_type.as_ref().map(|ty| format!(": {ty}")).unwrap_or_default();
        format!("({}){result}", self.params.join(", "))
    }
}

impl ReturnTypes {
    pub(super) fn of(Signature { returns, .. }: &Signature) -> Self {
        Self {
            native: returns.native.as_ref().map(|written| written.text.clone()),
            phpdoc: returns.doc.as_ref().map(|written| written.text.clone()),
            resolved: best_text(returns),
        }
    }
}

impl FieldViews {
    pub(super) fn of<'a>(fields: impl Iterator<Item = &'a Field>) -> Self {
        let mut views = Self::default();
        for field in fields {
            let list = match field.kind {
                FieldKind::Case => &mut views.cases,
                FieldKind::Constant => &mut views.constants,
                FieldKind::Property | FieldKind::MagicProperty => &mut views.properties,
            };
            list.push(FieldView {
                line: field.line,
                name: field.name.clone(),
                is_static: field.modifiers.is_static,
                ty: best_text(&field.declared),
                visibility: field.modifiers.visibility,
            });
        }
        views
    }
}

pub(super) fn best_text(declared: &Declared) -> Option<String> {
    declared.best().map(|written| written.text.clone())
}

pub(super) fn sorted(names: &[String]) -> Vec<String> {
    order::distinct(names.to_vec())
}
