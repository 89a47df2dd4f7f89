<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="2" failures="1" errors="0" skipped="0" time="1.400">
  <testsuite name="landfall (Kubernetes 1.36.8)" tests="1" failures="0" errors="0" skipped="0" time="0.075" timestamp="2026-03-04T05:06:07">
    <testcase name="shop" classname="landfall (Kubernetes 1.36.8)" file="shop.yaml" line="1" time="0.075"></testcase>
    <system-out>1 passed; coverage 66.6%, below the threshold of 95%: 2 caught, 1 survived, 1 invalid in 1.4s&#xA;</system-out>
  </testsuite>
  <testsuite name="landfall coverage" tests="1" failures="1" errors="0" skipped="0" time="0.000" timestamp="2026-03-04T05:06:07">
    <testcase name="coverage" classname="landfall coverage" time="0.000">
      <failure message="coverage 66.6%, below the threshold of 95%: 2 caught, 1 survived, 1 invalid"><![CDATA[Changes that no scenario noticed
  Where        Change                                       Still passed
  web.yaml:20  deployment/web: drop the toleration of spot  shop
Fixtures that no scenario uses
  File
  fixtures/old.yaml
]]></failure>
    </testcase>
    <system-out>Changes that no scenario noticed&#xA;  Where        Change                                       Still passed&#xA;  web.yaml:20  deployment/web: drop the toleration of spot  shop&#xA;Fixtures that no scenario uses&#xA;  File&#xA;  fixtures/old.yaml&#xA;In full&#xA;  Coverage by file&#xA;    File      Caught  Survived  Coverage&#xA;    web.yaml  1       1         50%&#xA;    db.yaml   1       0         100%&#xA;  Changes that were caught&#xA;    Where        Change                                       Caught by&#xA;    db.yaml:9    statefulset/db: drop the anti-affinity term  shop&#xA;    web.yaml:14  deployment/web: drop the node selector       shop&#xA;  Changes that were not valid, and do not count&#xA;    Where          Change              Why&#xA;    policy.yaml:7  drop the only rule  rules must not be empty&#xA;</system-out>
  </testsuite>
</testsuites>
