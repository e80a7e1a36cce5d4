//! Finding modules by node's rules. It is part of the host, so a run's log holds the answers and not the search.

use std::path::Path;

use hotstep_runtime::{HostError, ModuleFormat, Reply};
use oxc_resolver::{ModuleType, ResolveError, ResolveOptions, Resolver};

/// For `require`, and for `import`. They share one cache of the file system.
#[derive(Default)]
pub struct Resolvers(Option<[Resolver; 2]>);

fn options(imports: bool) -> ResolveOptions {
    let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
    ResolveOptions {
        condition_names: owned(&[
            "node",
            "module-sync",
            if imports { "import" } else { "require" },
        ]),
        extensions: owned(&[".js", ".json", ".node"]),
        fully_specified: imports,
        module_type: true,
        ..ResolveOptions::default()
    }
}

impl Resolvers {
    pub fn resolve(
        &mut self,
        folder: &str,
        specifier: &str,
        imports: bool,
    ) -> Result<Reply, HostError> {
        let resolver = &self.0.get_or_insert_with(|| {
            let requires = Resolver::new(options(false));
            let imports = requires.clone_with_options(options(true));
            [requires, imports]
        })[usize::from(imports)];
        // A file's name is no URL, so its `#` starts no fragment. The resolver takes a NUL as the escape.
        let escaped = if specifier.starts_with(['.', '/']) && !imports {
            specifier.replace('#', "\0#")
        } else {
            specifier.to_owned()
        };
        let found = resolver.resolve(folder, &escaped).or_else(|_| {
            // The script may have made the file since the cache learnt that it was missing.
            resolver.clear_cache();
            resolver.resolve(folder, &escaped)
        });
        let found = found.map_err(|error| explain(error, folder, specifier, imports))?;
        let format = match found.module_type() {
            Some(ModuleType::Module) => ModuleFormat::Es,
            Some(ModuleType::CommonJs) => ModuleFormat::CommonJs,
            Some(ModuleType::Json) => ModuleFormat::Json,
            Some(ModuleType::Wasm | ModuleType::Addon) => ModuleFormat::Binary,
            None => ModuleFormat::Undecided,
        };
        Ok(Reply::Module {
            path: found.path().to_string_lossy().into_owned(),
            format,
        })
    }
}

/// In node's words. For a module that is not found, the caller adds who asked for it.
fn explain(error: ResolveError, folder: &str, specifier: &str, imports: bool) -> HostError {
    let path = std::path::absolute(Path::new(folder).join(specifier)).unwrap_or_default();
    let is_path = specifier.starts_with(['.', '/']);
    let (code, message) = match error {
        ResolveError::PackagePathNotExported {
            subpath,
            package_json_path,
            ..
        } => (
            "ERR_PACKAGE_PATH_NOT_EXPORTED",
            match &*subpath {
                "." => format!(
                    "No \"exports\" main defined in {}",
                    package_json_path.display()
                ),
                _ => format!(
                    "Package subpath '{subpath}' is not defined by \"exports\" in {}",
                    package_json_path.display()
                ),
            },
        ),
        ResolveError::Json(error) => (
            "ERR_INVALID_PACKAGE_CONFIG",
            format!(
                "Invalid package config {}: {}",
                error.path.display(),
                error.message
            ),
        ),
        ResolveError::PackageImportNotDefined(..) => {
            ("ERR_PACKAGE_IMPORT_NOT_DEFINED", error.to_string())
        }
        ResolveError::InvalidPackageTarget(..) => ("ERR_INVALID_PACKAGE_TARGET", error.to_string()),
        ResolveError::InvalidModuleSpecifier(..) => {
            ("ERR_INVALID_MODULE_SPECIFIER", error.to_string())
        }
        ResolveError::InvalidPackageConfig(_)
        | ResolveError::InvalidPackageConfigDefault(_)
        | ResolveError::InvalidPackageConfigDirectory(_) => {
            ("ERR_INVALID_PACKAGE_CONFIG", error.to_string())
        }
        _ if !imports => (
            "MODULE_NOT_FOUND",
            format!("Cannot find module '{specifier}'"),
        ),
        _ if is_path && path.is_dir() => (
            "ERR_UNSUPPORTED_DIR_IMPORT",
            format!(
                "Directory import '{}' is not supported resolving ES modules",
                path.display()
            ),
        ),
        _ if is_path => (
            "ERR_MODULE_NOT_FOUND",
            format!("Cannot find module '{}'", path.display()),
        ),
        _ => (
            "ERR_MODULE_NOT_FOUND",
            format!("Cannot find package '{specifier}'"),
        ),
    };
    HostError {
        code: code.to_owned(),
        message,
    }
}
