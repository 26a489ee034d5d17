<?xml version="1.0" encoding="UTF-8"?>
<!--
  Messages reach a simulation's processes by UDP on loopback, and not by shared memory. Opening a
  newcomer's shared-memory port can put a publisher to sleep for 333 ms, and states then go stale.
-->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="simulation" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
</dds>
