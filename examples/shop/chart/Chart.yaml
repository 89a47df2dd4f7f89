apiVersion: v2
name: shop
description: The chart that the guides use
version: 1.0.0
