<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="8" failures="2" errors="0" skipped="0" time="1.400">
  <testsuite name="landfall (Kubernetes 1.9.1)" tests="4" failures="0" errors="0" skipped="0" time="0.300" timestamp="2026-03-04T05:06:07">
    <testcase name="steady" classname="landfall (Kubernetes 1.9.1) run 1" file="steady.yaml" line="1" time="0.075"></testcase>
    <testcase name="lucky" classname="landfall (Kubernetes 1.9.1) run 1" file="lucky.yaml" line="1" time="0.075"></testcase>
    <testcase name="steady" classname="landfall (Kubernetes 1.9.1) run 2" file="steady.yaml" line="1" time="0.075"></testcase>
    <testcase name="lucky" classname="landfall (Kubernetes 1.9.1) run 2" file="lucky.yaml" line="1" time="0.075"></testcase>
    <system-out>6 passed, 2 failed in 1.4s&#xA;Version matrix&#xA;  Scenario  Kubernetes 1.9.1  Kubernetes 1.34.3&#xA;  lucky     passed 2/2        failed 2/2&#xA;  steady    passed 2/2        passed 2/2&#xA;</system-out>
  </testsuite>
  <testsuite name="landfall (Kubernetes 1.34.3)" tests="4" failures="2" errors="0" skipped="0" time="0.300" timestamp="2026-03-04T05:06:07">
    <testcase name="steady" classname="landfall (Kubernetes 1.34.3) run 1" file="steady.yaml" line="1" time="0.075"></testcase>
    <testcase name="lucky" classname="landfall (Kubernetes 1.34.3) run 1" file="lucky.yaml" line="1" time="0.075">
      <failure message="pods: deployment/web: nodes: expected ssd-2, got ssd-1 in some outcomes"><![CDATA[Step 1: prefers SSD (apply web.yaml)
  lucky.yaml:12: pods: deployment/web
    nodes depends on chance
      expected: ssd-2
      actual:   ssd-1
    Pods: 1 running
      Node   topology.kubernetes.io/zone  disk  Taints                   Pods  For placed Pods
      ssd-1  zone-a                       ssd                            1     chosen in a tie
      ssd-2  zone-b                       ssd                            0     tied: could as well have been chosen
      hdd-1  zone-a                       hdd                            0     outscored by 193 (NodeAffinity -200, NodeResourcesFit +7)
      hdd-2  zone-b                       hdd                            0     outscored by 200 (NodeAffinity)
      db-1   zone-c                       ssd   dedicated=db:NoSchedule  0     ruled out: taint
      db-2   zone-c                       hdd   dedicated=db:NoSchedule  0     ruled out: taint
  This happens when
    step 1: web-a went to ssd-1, which tied with 1 other node
]]></failure>
      <system-out>Step 1: prefers SSD (apply web.yaml)&#xA;  1 choice that a real cluster leaves to chance&#xA;    web-a went to ssd-1, which tied with 1 other node&#xA;</system-out>
    </testcase>
    <testcase name="steady" classname="landfall (Kubernetes 1.34.3) run 2" file="steady.yaml" line="1" time="0.075"></testcase>
    <testcase name="lucky" classname="landfall (Kubernetes 1.34.3) run 2" file="lucky.yaml" line="1" time="0.075">
      <failure message="pods: deployment/web: nodes: expected ssd-2, got ssd-1 in some outcomes"><![CDATA[Step 1: prefers SSD (apply web.yaml)
  lucky.yaml:12: pods: deployment/web
    nodes depends on chance
      expected: ssd-2
      actual:   ssd-1
    Pods: 1 running
      Node   topology.kubernetes.io/zone  disk  Taints                   Pods  For placed Pods
      ssd-1  zone-a                       ssd                            1     chosen in a tie
      ssd-2  zone-b                       ssd                            0     tied: could as well have been chosen
      hdd-1  zone-a                       hdd                            0     outscored by 193 (NodeAffinity -200, NodeResourcesFit +7)
      hdd-2  zone-b                       hdd                            0     outscored by 200 (NodeAffinity)
      db-1   zone-c                       ssd   dedicated=db:NoSchedule  0     ruled out: taint
      db-2   zone-c                       hdd   dedicated=db:NoSchedule  0     ruled out: taint
  This happens when
    step 1: web-a went to ssd-1, which tied with 1 other node
]]></failure>
      <system-out>Step 1: prefers SSD (apply web.yaml)&#xA;  1 choice that a real cluster leaves to chance&#xA;    web-a went to ssd-1, which tied with 1 other node&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
