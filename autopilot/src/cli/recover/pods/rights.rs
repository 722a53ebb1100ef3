//! The rights that a recovery needs. They are asked for first, so that none is found missing halfway.

use futures::future::join_all;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::Api;
use kube::api::PostParams;

use crate::layers::cli::cluster::Cluster;
use crate::layers::k8s::{CALL_TIMEOUT, bounded};

/// The group, the resource and the verb.
type Right = (&'static str, &'static str, &'static str);

pub const PRAVEGA: Right = ("zookeeper.pravega.io", "zookeeperclusters", "patch");
pub const SOLR: Right = ("solr.apache.org", "solrclouds", "patch");

/// Those that are used before any change are left out.
const RIGHTS: [Right; 7] = [
    ("", "pods", "create"),
    ("", "pods", "delete"),
    ("", "pods/exec", "create"),
    ("", "pods/exec", "get"),
    ("", "persistentvolumeclaims", "create"),
    ("apps", "statefulsets/scale", "patch"),
    ("zk-autopilot.dev", "zookeeperensembles", "patch"),
];

pub async fn require_rights(
    Cluster { client, namespace }: &Cluster,
    further: impl Iterator<Item = Right>,
) -> Result<(), String> {
    let lack = async |(group, resource, verb): Right| {
        let mut path = resource.split('/').map(str::to_owned);
        let attributes = ResourceAttributes {
            namespace: Some(namespace.clone()),
            group: Some(group.to_owned()),
            resource: path.next(),
            subresource: path.next(),
            verb: Some(verb.to_owned()),
            ..ResourceAttributes::default()
        };
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let (reviews, review) = (Api::all(client.clone()), SelfSubjectAccessReview { spec, ..Default::default() });
        let answer = bounded(CALL_TIMEOUT, reviews.create(&PostParams::default(), &review)).await.ok()?;
        (!answer.status?.allowed).then(|| format!("{verb} {resource}"))
    };
    match Vec::from_iter(join_all(RIGHTS.into_iter().chain(further).map(lack)).await.into_iter().flatten())
        .join(", ")
        .as_str()
    {
        "" => Ok(()),
        lacking => Err(format!(
            "you may not {lacking} in {namespace}. Have the role given to you: kubectl create rolebinding -n \
             {namespace} recover --clusterrole=zk-autopilot-recover --user=NAME"
        )),
    }
}
