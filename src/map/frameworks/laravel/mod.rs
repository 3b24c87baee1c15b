//! Laravel.

mod authorization;
mod blade;
mod container;
mod eloquent;
mod events;
mod middleware;
mod routes;
mod views;

use super::common::{Lifecycle, link_lifecycles};
use crate::map::code::CallKind;
use crate::map::extract::wanted::Wanted;
use crate::map::literal::Literal;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, FileReader, Framework, Magic, Member, is_among};
use crate::map::routing::ROUTE_NAME;

const LIFECYCLES: &[Lifecycle] = &[
    Lifecycle {
        ancestors: &[r"Illuminate\Foundation\Http\FormRequest"],
        methods: "authorize rules messages attributes prepareForValidation passedValidation
            failedValidation failedAuthorization validationData validator withValidator after",
        reason: "Laravel validates a form request with it",
    },
    Lifecycle {
        ancestors: &[
            r"Illuminate\Contracts\Queue\ShouldQueue",
            r"Illuminate\Foundation\Bus\Dispatchable",
            r"Illuminate\Foundation\Queue\Queueable",
        ],
        methods: "handle __invoke failed middleware uniqueId backoff retryUntil",
        reason: "Laravel runs a job with it",
    },
    Lifecycle {
        ancestors: &[r"Illuminate\Console\Command"],
        methods: "handle __invoke",
        reason: "Artisan runs a command with it",
    },
    Lifecycle {
        ancestors: &[r"Illuminate\Mail\Mailable"],
        methods: "build envelope content attachments headers",
        reason: "Laravel builds a mail with it",
    },
    Lifecycle {
        ancestors: &[r"Illuminate\Notifications\Notification"],
        methods: "via shouldSend toMail toArray toDatabase toBroadcast toSlack toVonage",
        reason: "Laravel sends a notification with it",
    },
    Lifecycle {
        ancestors: &[
            r"Illuminate\Contracts\Broadcasting\ShouldBroadcast",
            r"Illuminate\Contracts\Broadcasting\ShouldBroadcastNow",
        ],
        methods: "broadcastOn broadcastAs broadcastWith broadcastWhen",
        reason: "Laravel broadcasts an event with it",
    },
    Lifecycle {
        ancestors: &[
            r"Illuminate\Http\Resources\Json\JsonResource",
            r"Illuminate\Http\Resources\Json\ResourceCollection",
        ],
        methods: "toArray with withResponse",
        reason: "Laravel turns a resource into a response with it",
    },
    Lifecycle {
        ancestors: &[
            r"Illuminate\Contracts\Validation\Rule",
            r"Illuminate\Contracts\Validation\ValidationRule",
            r"Illuminate\Contracts\Validation\InvokableRule",
        ],
        methods: "validate passes message __invoke setData setValidator",
        reason: "the validator applies a rule with it",
    },
    Lifecycle {
        ancestors: &[r"Illuminate\View\Component", r"Livewire\Component"],
        methods: "render shouldRender mount boot",
        reason: "Laravel renders a component with it",
    },
    Lifecycle {
        ancestors: &[eloquent::FACTORY],
        methods: "definition configure",
        reason: "a factory makes its models with it",
    },
    Lifecycle {
        ancestors: &[r"Illuminate\Database\Seeder"],
        methods: "run",
        reason: "Laravel runs a seeder with it",
    },
];

pub(super) struct Laravel;

impl Framework for Laravel {
    fn wanted(&self) -> Wanted {
        Wanted {
            calls: &[
                ("Route", routes::CALLS),
                ("$router", routes::CALLS),
                ("", "withRouting loadRoutesFrom"),
                ("iddleware", middleware::CALLS),
                ("", container::CALLS),
                ("", events::CALLS),
                ("", eloquent::CALLS),
                ("", eloquent::MODEL_EVENTS),
                ("", authorization::CALLS),
                ("", views::CALLS),
            ],
            results_by_name: "getFacadeAccessor newFactory middleware subscribe",
            results_by_start: "$this->has $this->belongsTo $this->morph",
            bindings: container::BINDINGS,
            ..Wanted::NOTHING
        }
    }

    fn link(&self, resolver: &mut Resolver, file: &File) {
        routes::link(resolver, file);
        middleware::link(resolver, file);
        container::link(resolver, file);
        events::link(resolver, file);
        eloquent::link(resolver, file);
        authorization::link(resolver, file);
        views::link(resolver, file);
        file.classes().for_each(|class| link_lifecycles(resolver, class, LIFECYCLES));
    }

    fn reader_of(&self, path: &str) -> Option<FileReader> {
        path.ends_with(blade::ENDING).then_some(blade::read)
    }

    fn magic(&self, resolver: &mut Resolver, member: &Member) -> Option<Magic> {
        container::magic(resolver, member).or_else(|| eloquent::magic(resolver, member))
    }

    fn value(&self, name: &str, is_function: bool, arguments: &Literal) -> Option<Literal> {
        let first = arguments.at(0);
        if is_among(name, "route signedRoute temporarySignedRoute") {
            let names =
                first.texts().into_iter().map(|name| Literal::of([ROUTE_NAME, name].concat()));
            return Some(Literal::either(names));
        }
        (is_function && is_among(name, "url secure_url base_path")).then(|| first.clone())
    }

    fn other_names(
        &self,
        resolver: &mut Resolver,
        class: &str,
        method: &str,
    ) -> Vec<(CallKind, String)> {
        eloquent::other_names(resolver, class, method)
    }
}
