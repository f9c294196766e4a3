"""A TensorFlow 1 program that makes the arithmetic optimizer warn."""

import tensorflow as tf

doubled = tf.stack([tf.Variable(1.0), tf.Variable(21.0)])[1] * 2
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print("answer", session.run(doubled))
