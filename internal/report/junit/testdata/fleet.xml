<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="oc-infra audit" tests="32" failures="1" errors="1" skipped="1">
  <testsuite name="east" tests="31" failures="1" errors="0" skipped="1" timestamp="2026-03-01T09:00:00">
    <properties>
      <property name="cluster.id" value="id-1"></property>
      <property name="cluster.version" value="4.20.1"></property>
      <property name="cluster.platform" value="AWS"></property>
    </properties>
    <testcase classname="east" name="app-on-infra">
      <failure message="Deployment shop/cart" type="error">error: Deployment shop/cart: It runs on an infra node.&#xA;Fix: oc delete pod -n shop cart-1</failure>
      <system-out>not checked: pods are unseen</system-out>
    </testcase>
    <testcase classname="east" name="placement-unschedulable"></testcase>
    <testcase classname="east" name="storage-driver-missing"></testcase>
    <testcase classname="east" name="no-workers-left"></testcase>
    <testcase classname="east" name="default-selector-invalid"></testcase>
    <testcase classname="east" name="no-machine-config-pool"></testcase>
    <testcase classname="east" name="machine-config-pool-overlap"></testcase>
    <testcase classname="east" name="monitoring-config-invalid"></testcase>
    <testcase classname="east" name="infra-not-isolated"></testcase>
    <testcase classname="east" name="component-off-infra"></testcase>
    <testcase classname="east" name="agent-shut-out"></testcase>
    <testcase classname="east" name="too-few-infra-nodes"></testcase>
    <testcase classname="east" name="single-zone">
      <system-out>warning: Node a: All are in one zone.&#xA;Fix: Read what the rule checks and why:&#xA;oc infra explain single-zone</system-out>
    </testcase>
    <testcase classname="east" name="undersized">
      <skipped message="not checked: pods are unseen"></skipped>
    </testcase>
    <testcase classname="east" name="autoscale-min-too-low"></testcase>
    <testcase classname="east" name="cluster-autoscaler-missing"></testcase>
    <testcase classname="east" name="label-not-in-machineset"></testcase>
    <testcase classname="east" name="legacy-label-only"></testcase>
    <testcase classname="east" name="storage-node-misconfigured"></testcase>
    <testcase classname="east" name="unstable-device-path"></testcase>
    <testcase classname="east" name="worker-role-missing"></testcase>
    <testcase classname="east" name="infra-role-shared"></testcase>
    <testcase classname="east" name="gateway-off-infra"></testcase>
    <testcase classname="east" name="single-point-of-failure"></testcase>
    <testcase classname="east" name="infra-node-unhealthy"></testcase>
    <testcase classname="east" name="component-unavailable"></testcase>
    <testcase classname="east" name="replicas-share-node"></testcase>
    <testcase classname="east" name="machine-config-pool-unhealthy"></testcase>
    <testcase classname="east" name="machine-config-pool-incomplete"></testcase>
    <testcase classname="east" name="load-balancer-no-backend"></testcase>
    <testcase classname="east" name="registry-storage-refused"></testcase>
  </testsuite>
  <testsuite name="down" tests="1" failures="0" errors="1" skipped="0">
    <testcase classname="down" name="read-cluster">
      <error message="connection refused"></error>
    </testcase>
  </testsuite>
</testsuites>
