<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="2" failures="0" errors="0" skipped="0" time="1.400">
  <testsuite name="landfall (Kubernetes 1.36.8)" tests="2" failures="0" errors="0" skipped="0" time="0.150" timestamp="2026-03-04T05:06:07">
    <testcase name="leaves-some" classname="landfall (Kubernetes 1.36.8)" file="leaves-some.yaml" line="1" time="0.075">
      <system-out>proved in 7 outcomes&#xA;Step 1: apply app.yaml&#xA;  leaves-some.yaml:6: held: object: configmap/a (absent: true)&#xA;Step 2: cordon hdd-2&#xA;  leaves-some.yaml:9: held: object: configmap/a (absent: true)&#xA;leaves-some.yaml:5: warning: 1 Pod Pending (deployment/web)&#xA;  because:        taint, nodeAffinity, podAntiAffinity&#xA;  message:        0/6 nodes are available: 2 tainted, 2 without the label, 2 with a replica.&#xA;  one cause away: db-1: only taint&#xA;                  hdd-1, hdd-2: only nodeAffinity&#xA;                  ssd-1, ssd-2: only podAntiAffinity&#xA;  after step:     1, 2, where no expectation names it&#xA;leaves-some.yaml:5: warning: 1 Pod unable to start (pod/loner)&#xA;  message:    secret &#34;key&#34; not found&#xA;  after step: 1, 2, where no expectation names it&#xA;leaves-some.yaml:5: warning: statefulset/db: its Pods are refused&#xA;  refused:    pods &#34;db-1&#34; is forbidden: exceeded quota: small&#xA;  after step: 1, 2, where no expectation names it&#xA;leaves-some.yaml:5: warning: statefulset/db: statefulset-controller may not update statefulsets/status&#xA;  refused:    frozen&#xA;  after step: 1, 2, where no expectation names it&#xA;leaves-some.yaml:5: warning: database/big: not placed&#xA;  because:    no operator runs&#xA;  after step: 1, 2, where no expectation names it&#xA;assumed: namespaces: namespace/shop&#xA;</system-out>
    </testcase>
    <testcase name="clean" classname="landfall (Kubernetes 1.36.8)" file="clean.yaml" line="1" time="0.075">
      <system-out>sampled in 64 outcomes&#xA;</system-out>
    </testcase>
    <system-out>2 passed in 1.4s (1 proved, 1 sampled, 1 with Pods that do not run)&#xA;assumed: namespaces: namespace/shop&#xA;</system-out>
  </testsuite>
</testsuites>
