//! Doctrine: an entity's repository, and what its finders give.

use crate::map::frameworks::common::attributed;
use crate::map::model::{attributes_named, short_name};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Magic, Member, Origin};
use crate::map::resolve::wiring::class_id;
use crate::map::types::Ty;

const REPOSITORY: &str = r"Doctrine\ORM\EntityRepository";
const REPOSITORIES: [&str; 3] = [
    REPOSITORY,
    r"Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository",
    r"Doctrine\Persistence\ObjectRepository",
];
/// The attributes of the methods that Doctrine or the validator calls on an entity.
const CALLBACKS: [&str; 10] = [
    "PrePersist",
    "PostPersist",
    "PreUpdate",
    "PostUpdate",
    "PreRemove",
    "PostRemove",
    "PostLoad",
    "Callback",
    "IsTrue",
    "IsFalse",
];

pub(super) fn is_entity(resolver: &mut Resolver, class: &str) -> bool {
    resolver
        .own_class(class)
        .is_some_and(|own| attributes_named(&own.attributes, "Entity").next().is_some())
}

pub(super) fn magic(
    resolver: &mut Resolver,
    &Member { class, generics, name, arguments, .. }: &Member,
) -> Option<Magic> {
    if name == "getRepository" {
        let entity = arguments.at(0).class()?;
        let repository = repository_of(resolver, entity).unwrap_or_else(|| REPOSITORY.into());
        return Some(Magic::gives(Ty::Object(repository, vec![Ty::object(entity)])));
    }
    let gives_one = name == "find" || name.starts_with("findOneBy");
    (gives_one || name == "findAll" || name.starts_with("findBy")).then_some(())?;
    (resolver.inherits(class, |own| REPOSITORIES.contains(&own))
        && resolver.own_method(class, name).is_none())
    .then_some(())?;
    let given = generics
        .iter()
        .cloned()
        .chain(resolver.inherited_generics(class))
        .find(|own| matches!(own, Ty::Object(..)));
    let entity = given.or_else(|| {
        let name = short_name(class).strip_suffix("Repository")?;
        resolver.class_ending_with(&format!("Entity\\{name}")).map(Ty::object)
    })?;
    Some(Magic::gives(if gives_one { entity } else { entity.array_of() }))
}

fn repository_of(resolver: &mut Resolver, entity: &str) -> Option<String> {
    let class = resolver.own_class(entity)?;
    let named = attributes_named(&class.attributes, "Entity")
        .find_map(|own| own.argument(0, "repositoryClass").class());
    named
        .map(String::from)
        .or_else(|| resolver.class_ending_with(&format!("Repository\\{}Repository", class.name())))
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in file.calls.iter().filter(|call| call.name == "getRepository") {
        if let Some(repository) =
            call.arguments.at(0).class().and_then(|own| repository_of(resolver, own))
        {
            resolver.link_new(&call.because("it is the entity's repository"), &repository);
        }
    }
    for class in
        file.classes().filter(|class| class.methods.iter().any(|own| !own.attributes.is_empty()))
    {
        for attribute in CALLBACKS {
            for method in
                attributed(resolver, class, attribute).into_iter().filter_map(|(method, _)| method)
            {
                let origin = Origin::new(
                    class_id(&class.fqn),
                    method.span.line_start,
                    "it runs when the entity is stored or validated",
                );
                resolver.link_id(&origin, class.method_id(method));
            }
        }
    }
}
