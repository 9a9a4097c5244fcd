<?xml version='1.0' encoding='utf-8'?>
<robot name="jaxgen">
 <mujoco>
  <compiler strippath="false" fusestatic="false" />
 </mujoco>
 <link name="stool_0">
  <inertial>
   <origin xyz="0 0 0.07531131" rpy="0 0 0" />
   <mass value="1.6286" />
   <inertia ixx="0.0521366" ixy="0" ixz="0" iyy="0.0532619" iyz="0" izz="0.03819667" />
  </inertial>
  <visual>
   <origin xyz="0 0 0.205" rpy="0 0 0" />
   <geometry>
    <box size="0.3 0.3 0.04" />
   </geometry>
   <material name="b8603f">
    <color rgba="0.722 0.376 0.247 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="0 0 0.205" rpy="0 0 0" />
   <geometry>
    <box size="0.3 0.3 0.04" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="-0.125 -0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="-0.125 -0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="-0.125 0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="-0.125 0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="0.125 -0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="0.125 -0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="0.125 0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="0.125 0.125 -0.02" rpy="0 0 0" />
   <geometry>
    <box size="0.03 0.03 0.41" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="-0.125 0 -0.09" rpy="0 0 0" />
   <geometry>
    <box size="0.02 0.22 0.02" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="-0.125 0 -0.09" rpy="0 0 0" />
   <geometry>
    <box size="0.02 0.22 0.02" />
   </geometry>
  </collision>
  <visual>
   <origin xyz="0.125 0 -0.09" rpy="0 0 0" />
   <geometry>
    <box size="0.02 0.22 0.02" />
   </geometry>
   <material name="c49a66">
    <color rgba="0.769 0.604 0.4 1" />
   </material>
  </visual>
  <collision>
   <origin xyz="0.125 0 -0.09" rpy="0 0 0" />
   <geometry>
    <box size="0.02 0.22 0.02" />
   </geometry>
  </collision>
 </link>
</robot>
