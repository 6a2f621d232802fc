//! Spec functions and constants.

use super::{Emitter, turbofish};
use crate::graph::{Node, words};
use crate::host::constant_path;
use crate::lower::{Form, Lowerer, Term, instantiate};
use crate::program::{Function, Mode, Parent, in_library};
use crate::syntax::{self, printed};
use crate::types::{Environment, Kind, Substitution, Ty};
use crate::{Outcome, RT};
use std::rc::Rc;
use verus_syn::Type;

const CONSTANTS: &str = "__veq_constants";

pub(crate) struct Signature {
    pub environment: Environment,
    /// The generic parameters that are not its impl's or trait's.
    pub own_generics: Vec<String>,
    pub parameters: Vec<Ty>,
    pub output: Ty,
    /// Const parameters that are only the length of an array parameter, with its position.
    pub lengths: Vec<(String, usize)>,
    pub primitive: Option<String>,
}

impl Emitter<'_> {
    pub fn signature(&mut self, id: usize) -> Rc<Signature> {
        let program = self.program;
        let function = &program.functions[id];
        let signature = self.signatures.entry(id).or_insert_with(|| {
            let mut environment = program.function_environment(function);
            let own_generics = program
                .environment(&function.module, &function.generics)
                .generics
                .into_iter()
                .map(|generic| generic.name);
            let parameters: Vec<_> = function
                .parameters
                .iter()
                .map(|parameter| program.resolve(&parameter.ty, &environment))
                .collect();
            let output = function
                .output
                .as_ref()
                .map_or(Kind::Tuple.into(), |ty| program.resolve(ty, &environment));
            let mut lengths = Vec::new();
            environment.generics.retain(|generic| {
                let in_types = parameters
                    .iter()
                    .chain(environment.names.get("Self"))
                    .any(|ty| ty.any(&|part| part.kind == Kind::Parameter(generic.name.clone())));
                let array = function.parameters.iter().position(|parameter| {
                    array_length(&parameter.ty).as_ref() == Some(&generic.name)
                });
                lengths.extend(
                    array
                        .filter(|_| !in_types)
                        .map(|at| (generic.name.clone(), at)),
                );
                in_types || array.is_none()
            });
            for (name, _) in &lengths {
                environment.names.insert(
                    name.clone(),
                    Ty::opaque(format!(
                        "the array length `{name}` is used as a const argument"
                    )),
                );
            }
            let primitive = syntax::attribute_text(&function.attributes, "primitive")
                .filter(|_| in_library(&function.module));
            Rc::new(Signature {
                environment,
                own_generics: own_generics.collect(),
                parameters,
                output,
                lengths,
                primitive,
            })
        });
        signature.clone()
    }

    /// The path of a function with its type arguments.
    pub fn instance(&mut self, id: usize, bound: &Substitution) -> Outcome<String> {
        self.reached.functions.insert(id);
        let signature = self.signature(id);
        let arguments = self.type_arguments(
            signature
                .environment
                .generics
                .iter()
                .map(|generic| &generic.name),
            bound,
        )?;
        Ok(format!("{}{arguments}", self.function_name(id)))
    }

    pub(super) fn type_arguments<'n>(
        &mut self,
        names: impl Iterator<Item = &'n String>,
        bound: &Substitution,
    ) -> Outcome<String> {
        let types: Vec<_> = names
            .map(|name| bound.get(name).cloned().unwrap_or(Ty::UNKNOWN))
            .collect();
        self.reached
            .type_arguments
            .extend(types.iter().flat_map(Ty::datatypes));
        Ok(turbofish(&self.render_all(&types)?))
    }

    pub(super) fn function_name(&self, id: usize) -> String {
        format!("__veq_{}_{id}", self.program.functions[id].name)
    }

    /// The function that has this name in generated code.
    pub fn function_called(&self, name: &str) -> Option<&Function> {
        let id = name
            .strip_prefix("__veq_")?
            .rsplit_once('_')?
            .1
            .parse::<usize>()
            .ok()?;
        self.program.functions.get(id)
    }

    /// The type of a parameter or result. One that is declared a `Seq` may be lazy.
    pub(super) fn passed_type(&mut self, declared: &Ty, actual: &Ty) -> Outcome<String> {
        if self.program.is_library_type(declared, "Seq") {
            Ok(format!(
                "impl {RT}::Sequence<Item = {}>",
                self.render(&actual.argument(0))?
            ))
        } else {
            self.render(actual)
        }
    }

    pub(super) fn emit_function(&mut self, id: usize) {
        let program = self.program;
        let function = &program.functions[id];
        let name = self.function_name(id);
        let what = match function.parent {
            Parent::Module => format!("`{}`", function.name),
            Parent::Impl(block) => format!(
                "`{}::{}`",
                program.describe(&program.impls[block].self_type),
                function.name
            ),
            Parent::Trait(declared) => {
                format!("`{}::{}`", program.traits[declared].name, function.name)
            }
        };
        // Verus demands `decreases` of a recursive function, but the file may never have met Verus.
        let mut recursive = function.has_decreases();
        let mut code = self.function_code(id, Some(recursive));
        if !recursive
            && code
                .as_ref()
                .is_ok_and(|code| words(code).filter(|word| *word == name).count() > 1)
        {
            (recursive, code) = (true, self.function_code(id, Some(true)));
        }
        let code = code.or_else(|reason| {
            let context = if function.body.is_some() {
                format!("in {what}: {reason}")
            } else {
                reason
            };
            self.host_constant(id).ok_or(context)
        });
        let stub = self
            .function_code(id, None)
            .ok()
            .filter(|_| function.parent != Parent::Module);
        let costly = recursive || code.as_deref().is_ok_and(has_loop);
        self.graph.nodes.insert(
            name,
            Node {
                stub,
                costly,
                ..Node::new(what, code)
            },
        );
    }

    /// The function, knowing whether it is recursive, or else a stub with its signature.
    fn function_code(&mut self, id: usize, recursive: Option<bool>) -> Outcome<String> {
        let program = self.program;
        let (function, signature) = (&program.functions[id], self.signature(id));
        let form_of = |ty: &Ty| {
            if program.is_library_type(ty, "Seq") {
                Form::Lazy
            } else {
                Form::Usual
            }
        };
        let mut lowerer = Lowerer::new(self, signature.environment.clone());
        let typed = function.parameters.iter().zip(&signature.parameters);
        let values: Vec<_> = typed
            .map(|(parameter, ty)| {
                lowerer.fresh(&printed(&parameter.pattern), ty.clone(), form_of(ty))
            })
            .collect();
        let is_concrete = recursive.is_none_or(|recursive| recursive)
            || function
                .body
                .as_ref()
                .is_some_and(|body| syntax::mentions(body, "return"));
        let body = match (recursive, &signature.primitive) {
            (None, _) => format!("{RT}::beyond_limit(\"a function that was not translated\")"),
            (_, Some(template)) => instantiate(
                template,
                &values,
                &signature,
                signature.output.clone(),
                form_of(&signature.output),
            )
            .usual(),
            (Some(recursive), None) => {
                lowerer.context.recursive = recursive;
                lowerer.parameters(function, &signature, values.clone())?;
                let value = body(&mut lowerer, function, &signature.output)?;
                let value = if value.form == Form::Lazy
                    && !is_concrete
                    && form_of(&signature.output) == Form::Lazy
                {
                    value.code
                } else {
                    value.usual()
                };
                if recursive {
                    format!("{RT}::step(); {value}")
                } else {
                    value
                }
            }
        };
        let parameters = values.iter().map(|value| {
            Ok(format!(
                "{}: {}",
                value.code,
                self.passed_type(&value.ty, &value.ty)?
            ))
        });
        let parameters = parameters.collect::<Outcome<Vec<_>>>()?.join(", ");
        let output = if is_concrete {
            self.render(&signature.output)?
        } else {
            self.passed_type(&signature.output, &signature.output)?
        };
        let (generics, bounds) = (
            self.declare_generics(&signature.environment.generics)?,
            self.where_clause(&signature.environment)?,
        );
        Ok(format!(
            "#[inline] fn {}{generics}({parameters}) -> {output}{bounds} {{ {body} }}",
            self.function_name(id)
        ))
    }

    /// Reads a constant from the host, when the specification does not say how to compute it.
    fn host_constant(&mut self, id: usize) -> Option<String> {
        let (function, signature) = (&self.program.functions[id], self.signature(id));
        let path = match function.parent {
            _ if function.mode != Mode::ExecConstant => return None,
            Parent::Impl(block) => {
                let block = &self.program.impls[block];
                constant_path(
                    &block.written_type,
                    block.written_trait.as_ref(),
                    &function.name,
                )
            }
            Parent::Trait(_) => return None,
            Parent::Module => function.name.clone(),
        };
        let module = self.host.find_constant(&function.module, &path)?.clone();
        let (name, output) = (self.function_name(id), self.render(&signature.output).ok()?);
        let reader = format!("__veq_constant{id}");
        let code = format!(
            "impl crate::{CONSTANTS} {{ #[inline] pub fn {reader}() -> {output} {{ {RT}::Lift::lift(const {{ &{path} }}) }} }}"
        );
        let mut node = Node {
            module,
            ..Node::new(format!("the constant `{path}`"), Ok(code))
        };
        node.needs.extend(self.lifts(&signature.output).ok()?);
        self.graph.nodes.insert(reader.clone(), node);
        self.graph.nodes.insert(
            CONSTANTS.into(),
            Node::new(
                "the holder of constants".into(),
                Ok(format!("struct {CONSTANTS};")),
            ),
        );
        Some(format!(
            "#[inline] fn {name}() -> {output} {{ {CONSTANTS}::{reader}() }}"
        ))
    }
}

pub(crate) fn has_loop(code: &str) -> bool {
    words(code).any(|word| ["all_between", "all_in", "same_elements", "filter"].contains(&word))
}

fn body(lowerer: &mut Lowerer, function: &Function, output: &Ty) -> Outcome<Term> {
    function.check()?;
    let body = function
        .body
        .as_ref()
        .ok_or_else(|| format!("`{}` is uninterpreted", function.name))?;
    lowerer.output = output.clone();
    lowerer.context.plain = function.mode == Mode::ExecConstant
        || (function.mode == Mode::Exec
            && function
                .spec
                .as_ref()
                .is_none_or(|spec| spec.returns.is_none()));
    let value = lowerer.expression(body, output)?;
    let value = lowerer.coerce(value, output)?;
    let Some((_, domain)) = function
        .spec
        .as_ref()
        .and_then(|spec| spec.decreases.as_ref()?.when.as_ref())
    else {
        return Ok(value);
    };
    let domain = lowerer.condition(domain)?.code;
    Ok(Term::new(
        format!(
            "(if {domain} {{ {} }} else {{ {RT}::unspecified(\"a call outside `when`\") }})",
            value.usual()
        ),
        value.ty,
    ))
}

fn array_length(ty: &Type) -> Option<String> {
    match ty {
        Type::Reference(reference) => array_length(&reference.elem),
        Type::Array(array) => Some(printed(&array.len)),
        _ => None,
    }
}
