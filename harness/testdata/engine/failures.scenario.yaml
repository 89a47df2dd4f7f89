apiVersion: landfall.test/v1
kind: Scenario
name: every-field-about-running-pods-can-fail
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/on-ssd.yaml, ../fixtures/pinned.yaml]
    expect:
      - pods: deployment/web
        running: 3 # want: running: 2
        pending: 1 # want: pending: 0
        evicted: 1 # want: evicted: 0
        rollout: stuck # want: rollout: complete
        refused: quota # want: refused: no Pod is refused
      - pods: deployment/web
        nodes: [b] # want: nodes: .* on a
        notNodes: disk=ssd # want: notNodes: .* on a
        eligible: [a, b] # want: eligible: a
        perNode: {a: 1, b: 1} # want: perNode: .*a: 2
        where: [{nodes: disk=hdd, count: {min: 1}}] # want: where: 0
        apartFrom: {pods: deployment/cache, by: disk} # want: apartFrom:
      - {pods: deployment/web, spread: {by: disk, maxPerDomain: 1}} # want: spread: ssd: 2
      - {pods: deployment/web, spread: {by: disk, maxSkew: 1}} # want: spread: .*skew 2
      - {pods: deployment/web, spread: {by: disk, domains: 2}} # want: spread: .*1 of 2 domains
      - {pods: deployment/wbe} # want: pods: .*does not exist.*deployment/web
      - {pods: {selector: app=wbe}, running: 0} # want: pods: no Pod or Pod template
  - patch: {deployment/cache: {spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: b}}}}}}
    expect:
      - {pods: deployment/web, with: {pods: deployment/cache, by: disk}} # want: with:
      - {pods: deployment/cache, evicted: 0} # want: evicted: 1
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-field-about-pending-pods-can-fail
topology: ../fixtures/nodes.yaml
steps:
  - taint: {node/a: "repair:NoSchedule"}
  - apply: ../fixtures/on-ssd.yaml
    expect:
      - {pods: deployment/web, running: 0, because: {taint: [a], nodeAffinity: [b]}}
      - {pods: deployment/web, running: 0} # want: pending: 2.*untolerated taint
      - {pods: deployment/web, pending: 2} # want: running: 0
      - {pods: deployment/web, running: 0, because: resources} # want: because: .*taint
      - {pods: deployment/web, running: 0, because: {taint: [b]}} # want: because: .*\ba\b
      - {pods: deployment/web, running: 0, message: Insufficient} # want: message: .*untolerated
      - {pods: deployment/web, running: 0, pending: 2, nodes: [a]} # want: nodes: none is running
      - {pods: deployment/web, running: 0, pending: 2, rollout: complete} # want: rollout: stuck
---
apiVersion: landfall.test/v1
kind: Scenario
name: what-holds-only-in-the-first-outcome-fails
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/pod.yaml
    expect:
      - {pods: pod/solo, nodes: [a]} # want: nodes:
      - {pods: pod/solo, nodes: [a, b]}
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-object-field-can-fail
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/settings.yaml
    expect:
      - {object: cm/settings, matches: {data: {mode: slow}}} # want: matches: data.mode: "fast"
      - {object: cm/settings, matches: {data: {level: 3}}} # want: matches: data.level: "3"
      - {object: cm/settings, absent: true} # want: absent: it exists
      - {object: cm/setings, absent: true} # want: object: it never existed
  - delete: cm/settings
    expect:
      - {object: cm/settings, absent: true}
      - {object: cm/settings, matches: {data: {mode: fast}}} # want: object: absent
---
apiVersion: landfall.test/v1
kind: Scenario
name: every-admission-field-can-fail
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/only-alice.yaml, ../fixtures/settings.yaml, ../fixtures/pod.yaml]
    expect:
      - {admission: cm/settings, verdict: denied, policy: only-alice, rule: everywhere, message: may not}
      - {admission: cm/settings, verdict: admitted} # want: verdict: denied
      - {admission: cm/settings, verdict: invalid} # want: verdict: denied
      - {admission: cm/settings, verdict: denied, policy: only-bob} # want: policy: denied by: only-alice
      - {admission: cm/settings, verdict: denied, policy: only-alice, rule: here} # want: rule: .*everywhere
      - {admission: cm/settings, verdict: denied, message: too large} # want: message: .*may not
      - {admission: pod/solo, verdict: denied} # want: verdict: admitted
      - {admission: pod/solo, verdict: admitted, warning: deprecated} # want: warning: no warning
      - {admission: pod/other, verdict: admitted} # want: admission: this step sent none
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-refusal-fails-unless-it-is-expected
topology: ../fixtures/nodes.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}} # want: verdict: invalid.*RFC 1123
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, dta: {}} # want: verdict: invalid.*unknown field
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: lost, namespace: nowhere}} # want: verdict: invalid.*not found
      - {apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: old}} # want: verdict: invalid.*serves no kind
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}
    expect:
      - {admission: cm/fine, verdict: admitted}
---
apiVersion: landfall.test/v1
kind: Scenario
name: a-drain-fails-either-way
topology: ../fixtures/nodes.yaml
steps:
  - apply: [../fixtures/on-ssd.yaml, ../fixtures/budget.yaml]
  - drain: b
    expect:
      - {drain: node/b, blocked: true} # want: blocked: the drain completed
  - drain: a # want: blocked: blocked by default/web.*disruption budget
  - drain: a
    expect:
      - {drain: node/a, blocked: false} # want: blocked: blocked by
---
apiVersion: landfall.test/v1
kind: Scenario
name: acting-on-nothing-is-bad-input
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/web.yaml
  - scale: {deployment/wbe: 3} # want: badInput: deployment/wbe does not exist
    expect: [{pods: deployment/web}]
---
apiVersion: landfall.test/v1
kind: Scenario
name: an-unknown-kind-is-bad-input
topology: ../fixtures/nodes.yaml
steps:
  - apply: ../fixtures/web.yaml
    expect:
      - {object: deploymint/web, absent: true} # want: badInput: .*deploymint
