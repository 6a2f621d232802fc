//! Prints the host with the items for a specification's clauses appended, then each clause's fate.
//!
//! Usage: `translate SPECIFICATION HOST`

use precond_translator::{Host, Wanted, translate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, specification, code] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: translate SPECIFICATION HOST".into());
    };
    let code = std::fs::read_to_string(code)?;
    let mut host = Host::default();
    host.add_file(&[], &code)?;
    let translation = translate(
        &std::fs::read_to_string(specification)?,
        &host,
        Wanted::RequiresAndEnsures,
    )?;
    println!("{code}");
    for item in &translation.items {
        println!("{} // in crate::{}", item.code, item.module.join("::"));
    }
    for contract in &translation.contracts {
        let arguments: Vec<_> = contract
            .parameters
            .iter()
            .map(|name| format!("&{name}"))
            .collect();
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        for clause in contract.requires.iter().chain(&contract.ensures) {
            let fate = match &clause.check {
                Ok(check) => check.call_after(None, &arguments, &arguments, "&result"),
                Err(reason) => format!("untranslated: {reason}"),
            };
            println!("// {}, line {}: {fate}", contract.function, clause.line);
        }
    }
    Ok(())
}
