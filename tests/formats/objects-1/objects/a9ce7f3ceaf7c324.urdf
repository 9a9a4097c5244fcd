<?xml version='1.0' encoding='utf-8'?>
<robot name="jaxgen">
 <mujoco>
  <compiler strippath="false" fusestatic="false" />
 </mujoco>
 <link name="shell">
  <inertial>
   <origin xyz="0 0 0" rpy="0 0 0" />
   <mass value="1e-06" />
   <inertia ixx="1e-12" ixy="0" ixz="0" iyy="1e-12" iyz="0" izz="1e-12" />
  </inertial>
  <visual>
   <origin xyz="2.5 2 -0.05" rpy="0 0 0" />
   <geometry>
    <box size="7.45 6.45 0.1" />
   </geometry>
   <material name="8c6951">
    <color rgba="0.549 0.412 0.318 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="2.5 2 -0.05" rpy="0 0 0" />
   <geometry>
    <box size="7.45 6.45 0.1" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="2.5 -0.05 1.3" rpy="0 0 0" />
   <geometry>
    <box size="5.2 0.1 2.6" />
   </geometry>
   <material name="efe8da">
    <color rgba="0.937 0.91 0.855 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="2.5 -0.05 1.3" rpy="0 0 0" />
   <geometry>
    <box size="5.2 0.1 2.6" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="5.05 2 1.3" rpy="0 0 1.570796" />
   <geometry>
    <box size="4.2 0.1 2.6" />
   </geometry>
   <material name="efe8da">
    <color rgba="0.937 0.91 0.855 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="5.05 2 1.3" rpy="0 0 1.570796" />
   <geometry>
    <box size="4.2 0.1 2.6" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="2.5 4.05 1.3" rpy="0 0 3.141593" />
   <geometry>
    <box size="5.2 0.1 2.6" />
   </geometry>
   <material name="efe8da">
    <color rgba="0.937 0.91 0.855 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="2.5 4.05 1.3" rpy="0 0 3.141593" />
   <geometry>
    <box size="5.2 0.1 2.6" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="-0.05 2 1.3" rpy="0 0 -1.570796" />
   <geometry>
    <box size="4.2 0.1 2.6" />
   </geometry>
   <material name="efe8da">
    <color rgba="0.937 0.91 0.855 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="-0.05 2 1.3" rpy="0 0 -1.570796" />
   <geometry>
    <box size="4.2 0.1 2.6" />
   </geometry>
  </collision>
 </link>
</robot>
