<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="5" failures="1" errors="1" skipped="1" time="1.400">
  <testsuite name="landfall diff" tests="5" failures="1" errors="1" skipped="1" time="0.000" timestamp="2026-03-04T05:06:07">
    <testcase name="shop" classname="landfall diff" file="shop.yaml" line="9" time="0.000">
      <failure message="deployment/web in scenario shop: pods in east after step 2 (scale deployment/web to 2): from 2 running to 1 running, 1 Pending"><![CDATA[deployment/web in scenario shop
  shop.yaml:9: breaking: pods in east after step 2 (scale deployment/web to 2)
    from: 2 running
    to:   1 running, 1 Pending
    why:  0/1 nodes are available
    key:  shop/2/web/pods
  notice: warnings after step 1
    from: (nothing)
    to:   v1beta1 is deprecated
    key:  shop/1/web/warnings
]]></failure>
    </testcase>
    <testcase name="zones" classname="landfall diff" time="0.000">
      <system-out>statefulset/db in scenario zones&#xA;  accepted: eligible after step 1&#xA;    from: a, b&#xA;    to:   a&#xA;    key:  zones/1/db/eligible&#xA;</system-out>
    </testcase>
    <testcase name="fleet" classname="landfall diff" time="0.000">
      <error message="not compared: karmada-scheduler exited"></error>
    </testcase>
    <testcase name="old" classname="landfall diff" file="old.yaml" line="1" time="0.000">
      <skipped message="already failing on both sides: running: expected 3, got 2"></skipped>
    </testcase>
    <testcase name="unchanged scenarios" classname="landfall diff" time="0.000">
      <system-out>2 scenarios behaved alike on both sides&#xA;</system-out>
    </testcase>
    <system-out>5 scenarios compared, 2 changes, 1 accepted, 1 already failing, 1 not compared in 1.4s&#xA;accepted.txt:3: note: this entry matches no change&#xA;from: git=main at 0a1b2c3: Kubernetes 1.30.3&#xA;to:   working tree: Kubernetes 1.36.8&#xA;deployment/web in scenario shop&#xA;  shop.yaml:9: breaking: pods in east after step 2 (scale deployment/web to 2)&#xA;    from: 2 running&#xA;    to:   1 running, 1 Pending&#xA;    why:  0/1 nodes are available&#xA;    key:  shop/2/web/pods&#xA;  notice: warnings after step 1&#xA;    from: (nothing)&#xA;    to:   v1beta1 is deprecated&#xA;    key:  shop/1/web/warnings&#xA;statefulset/db in scenario zones&#xA;  accepted: eligible after step 1&#xA;    from: a, b&#xA;    to:   a&#xA;    key:  zones/1/db/eligible&#xA;Not compared&#xA;  Scenario  Why&#xA;  fleet     karmada-scheduler exited&#xA;Already failing on both sides&#xA;  Scenario  Where       Why&#xA;  old       old.yaml:1  running: expected 3, got 2&#xA;</system-out>
  </testsuite>
</testsuites>
