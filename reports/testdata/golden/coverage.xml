<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="2" failures="1" errors="0" skipped="0" time="1.400">
  <testsuite name="landfall (Kubernetes 1.36.8)" tests="1" failures="0" errors="0" skipped="0" time="0.075" timestamp="2026-03-04T05:06:07">
    <testcase name="shop" classname="landfall (Kubernetes 1.36.8)" file="shop.yaml" line="1" time="0.075"></testcase>
  </testsuite>
  <testsuite name="landfall coverage" tests="1" failures="1" errors="0" skipped="0" time="0.000" timestamp="2026-03-04T05:06:07">
    <testcase name="coverage" classname="landfall coverage" time="0.000">
      <failure message="coverage 66.6%, below the threshold of 95%: 2 caught, 1 survived, 1 invalid"><![CDATA[coverage 66.6%, below the threshold of 95%: 2 caught, 1 survived, 1 invalid
Changes that no scenario noticed
  Where        Change                                       Still passed
  web.yaml:20  deployment/web: drop the toleration of spot  shop
Fixtures that no scenario uses
  File
  fixtures/old.yaml
]]></failure>
    </testcase>
  </testsuite>
</testsuites>
