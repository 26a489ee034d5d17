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
        <!-- A newcomer's first announcements are often lost, and the next would be 3 s later. -->
        <builtin>
          <discovery_config>
            <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
