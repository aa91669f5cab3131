//! Reads the file of `--config` into layers, and names the line of any key that is wrong.

use std::{
    any::TypeId,
    ffi::OsString,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use clap::{Arg, ArgAction, Command};
use clr_io::{Error, Location};
use clr_serve::Route;
use toml::de::{DeTable, DeValue};

use super::{
    args::{RouteArgs, ServerArgs},
    layer::{Layer, flags_of, is_a_switch},
};

/// Room for thousands of routes.
const MOST_BYTES: u64 = 1 << 20;

const ROUTES: &str = "routes";

#[derive(Default)]
pub(super) struct Config {
    pub(super) text: Option<String>,
    /// The keys above the first table.
    pub(super) top: Layer,
    pub(super) routes: Vec<Section>,
}

/// One `[routes.NAME]`.
pub(super) struct Section {
    pub(super) name: String,
    pub(super) location: Location,
    pub(super) layer: Layer,
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    of_a_route: Command,
    of_the_server: Command,
}

/// The flag that is called `name`. `adaptive` is the opposite of `no_adaptive`, which the flag comes with.
fn flag_named<'a>(flags: &'a Command, name: &str) -> Option<(&'a Arg, bool)> {
    let find = |name: &str| flags.get_arguments().find(|flag| flag.get_id() == name);
    let opposite = || Some((find(&format!("no_{name}"))?, true));
    find(name).map(|flag| (flag, false)).or_else(opposite)
}

fn as_text(value: &DeValue<'_>) -> Result<String, &'static str> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        _ => Err("expected a string or a number"),
    }
}

impl Reader<'_> {
    fn at(&self, span: Range<usize>) -> Location {
        let before = &self.text.as_bytes()[..span.start.min(self.text.len())];
        Location::of(self.path).at(before.iter().filter(|&&byte| byte == b'\n').count() + 1)
    }

    /// What the command line would give `flag` for `value`.
    fn values(
        &self,
        (flag, is_opposite): (&Arg, bool),
        value: &DeValue<'_>,
    ) -> Result<Vec<OsString>, &'static str> {
        let texts = match (value, flag.get_value_delimiter()) {
            (DeValue::Boolean(is_on), _) if is_a_switch(flag) => {
                Vec::from_iter((*is_on != is_opposite).then(String::new))
            }
            _ if is_a_switch(flag) => return Err("expected true or false"),
            (DeValue::Boolean(false), _) => Vec::new(),
            (DeValue::Array(items), _) if matches!(flag.get_action(), ArgAction::Append) => {
                let texts = items.iter().map(|item| as_text(item.get_ref()));
                texts.collect::<Result<_, _>>()?
            }
            (one, Some(delimiter)) => as_text(one)?.split(delimiter).map(Into::into).collect(),
            (one, None) => vec![as_text(one)?],
        };
        let is_a_path = flag.get_value_parser().type_id() == TypeId::of::<PathBuf>();
        let folder = self.path.parent().filter(|_| is_a_path);
        let value = |text: String| match folder {
            Some(folder) if !text.is_empty() => folder.join(text).into(),
            _ => text.into(),
        };
        Ok(texts.into_iter().map(value).collect())
    }

    fn layer(&self, table: &DeTable<'_>, is_the_top: bool) -> Result<Layer, Error> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let mut layer = Layer::default();
        for (key, value) in entries {
            let name = key.get_ref().to_lowercase().replace('-', "_");
            let fault = |cause: String| self.at(key.span()).error(cause);
            let (flags, flag) = match flag_named(&self.of_a_route, &name) {
                _ if is_the_top && key.get_ref() == ROUTES => continue,
                Some(flag) => (&self.of_a_route, flag),
                None => match flag_named(&self.of_the_server, &name) {
                    Some(flag) if is_the_top => (&self.of_the_server, flag),
                    Some(_) => {
                        return Err(fault(format!(
                            "`{key}` is about the whole server, so it must stand above the first route"
                        )));
                    }
                    None => {
                        return Err(fault(format!(
                            "unknown key `{key}`; the keys are the flags of `clr serve --help`, \
                             and a route starts with [routes.NAME]"
                        )));
                    }
                },
            };
            let name = flag.0.get_id().to_string();
            if layer.0.contains_key(&name) {
                return Err(fault(format!("`{name}` is set twice")));
            }
            let wrong = |cause: &str| fault(format!("`{key}`: {cause}"));
            let values = self.values(flag, value.get_ref()).map_err(wrong)?;
            let alone = Layer([(name, values)].into());
            alone.matches(flags).map_err(|cause| wrong(&cause))?;
            layer = layer.under(&alone);
        }
        Ok(layer)
    }

    fn sections(&self, top: &DeTable<'_>) -> Result<Vec<Section>, Error> {
        let no_table =
            |span| (self.at(span)).error("a route is a table, which starts with [routes.NAME]");
        let Some(routes) = top.get(ROUTES) else {
            return Ok(Vec::new());
        };
        let mut sections = Vec::new();
        for (name, keys) in routes
            .get_ref()
            .as_table()
            .ok_or_else(|| no_table(routes.span()))?
        {
            let location = self.at(name.span());
            let keys = keys
                .get_ref()
                .as_table()
                .ok_or_else(|| no_table(name.span()))?;
            Route::check_name(name.get_ref()).map_err(|cause| location.error(cause))?;
            sections.push(Section {
                name: name.to_string(),
                location,
                layer: self.layer(keys, false)?,
            });
        }
        Ok(sections)
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let file = Location::of(path);
        let text = File::open(path).and_then(|open| io::read_to_string(open.take(MOST_BYTES + 1)));
        let text = text.map_err(|cause| file.io_error(cause))?;
        if text.len() as u64 > MOST_BYTES {
            return Err(file.error(format_args!("it may have at most {MOST_BYTES} bytes")));
        }
        let reader = Reader {
            path,
            text: &text,
            of_a_route: flags_of::<RouteArgs>(),
            of_the_server: flags_of::<ServerArgs>(),
        };
        // The parser's own display would quote the line, which may hold a key.
        let table = DeTable::parse(&text).map_err(|cause| {
            (reader.at(cause.span().unwrap_or_default())).error(cause.message())
        })?;
        let (top, routes) = (
            reader.layer(table.get_ref(), true)?,
            reader.sections(table.get_ref())?,
        );
        drop(table);
        Ok(Self {
            text: Some(text),
            top,
            routes,
        })
    }
}
